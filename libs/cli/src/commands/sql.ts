import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import type { Result } from '../terminal/output.ts';
import { sqlLines } from '../views/past.ts';

export async function sql(context: Context, query: string): Promise<Result> {
  const result = await withClient(context, (client) => client.past.sql(query));
  return { json: result, text: sqlLines(result) };
}
