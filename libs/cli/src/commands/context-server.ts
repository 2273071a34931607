import { serveTool, weatherTool } from '@aegis/swarm';
import type { Context } from '../context.ts';

export async function weather(_context: Context, { url }: { url: string }): Promise<undefined> {
  await serveTool(weatherTool(url, process.env.OPEN_METEO_API_KEY));
}
