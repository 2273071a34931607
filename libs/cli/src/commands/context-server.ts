import { historyTool, serveTool, weatherTool } from '@aegis/swarm';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';

export async function weather(_context: Context, { url }: { url: string }): Promise<undefined> {
  await serveTool(weatherTool(url, process.env.OPEN_METEO_API_KEY));
}

export async function history(context: Context): Promise<undefined> {
  await serveTool(
    historyTool((query) => withClient(context, (client) => client.past.releases(query))),
  );
}
