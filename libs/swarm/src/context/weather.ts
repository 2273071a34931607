import * as z from 'zod';
import { circumstances } from '@aegis/protocol/deliberation';
import { messageOf } from '../errors.ts';
import type { ContextTool } from './serve.ts';

const HOUR_MS = 3_600_000;
const TIMEOUT_MS = 15_000;
const VARIABLES = ['temperature_2m', 'precipitation', 'wind_gusts_10m'] as const;

const input = z.object({
  latitude: circumstances.shape.latitude.unwrap(),
  longitude: circumstances.shape.longitude.unwrap(),
  time: z.string().describe('ISO 8601 with a zone; now if left out').optional(),
});
const series = z.array(z.number().nullable());
const forecast = z.object({
  hourly: z.object({ time: z.array(z.string()).min(1) }).catchall(series),
  hourly_units: z.record(z.string(), z.string()),
});

/** Hourly weather around a time, from Open-Meteo's forecast API at `baseUrl`. */
export function weatherTool(baseUrl: string, apiKey?: string): ContextTool<z.infer<typeof input>> {
  return {
    name: 'weather',
    description:
      'Temperature, rain and wind gusts at a place, from 6 hours before a time to 3 after.',
    input,
    async answer({ latitude, longitude, time }) {
      if (!circumstances.shape.time.safeParse(time).success) {
        throw new Error('time must be ISO 8601 with a zone, such as 2026-07-01T18:00:00Z');
      }
      const atMs = time ? Date.parse(time) : Date.now();
      const url = new URL('v1/forecast', baseUrl.replace(/\/?$/, '/'));
      url.search = new URLSearchParams({
        latitude: String(latitude),
        longitude: String(longitude),
        hourly: VARIABLES.join(','),
        timezone: 'GMT',
        start_hour: hourOf(atMs - 6 * HOUR_MS),
        end_hour: hourOf(atMs + 3 * HOUR_MS),
        ...(apiKey && { apikey: apiKey }),
      }).toString();
      return describe(await ask(url));
    },
  };
}

function hourOf(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 13)}:00`;
}

async function ask(url: URL): Promise<z.infer<typeof forecast>> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    (error: unknown) => {
      throw new Error(`cannot reach ${url.origin}: ${messageOf(error)}`);
    },
  );
  const body: unknown = await response.json().catch(() => undefined);
  const { data } = forecast.safeParse(body);
  if (response.ok && data) return data;
  const reason = z.object({ reason: z.string() }).safeParse(body).data?.reason ?? 'no forecast';
  throw new Error(`the weather service answered ${response.status}: ${reason}`);
}

function describe({ hourly, hourly_units }: z.infer<typeof forecast>): string {
  const columns = VARIABLES.map((name) => `${name} (${hourly_units[name] ?? '?'})`);
  const rows = hourly.time.map((time, at) =>
    [time, ...VARIABLES.map((name) => hourly[name]?.[at] ?? 'unknown')].join(', '),
  );
  return ['Weather data by Open-Meteo.com', ['time (UTC)', ...columns].join(', '), ...rows].join(
    '\n',
  );
}
