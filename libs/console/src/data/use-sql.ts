import { useSession } from '../session/session.ts';
import { usePolled, type Polled } from './use-polled.ts';

/** Only the console's own constants and numbers go into a query, never anyone's text. */
export function useSql<Row>(select: string, pauseMs?: number): Polled<Row[]> {
  const { query } = useSession();
  return usePolled(
    async () => (await query({ kind: 'sql', query: select })).rows as Row[],
    [select],
    pauseMs,
  );
}

export function sqlTime(expression: string): string {
  return `formatDateTime(${expression}, '%FT%TZ', 'UTC')`;
}
