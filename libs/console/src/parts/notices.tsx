import type { ReactNode } from 'react';
import type { Polled } from '../data/use-polled.ts';
import { Text } from './text.tsx';

export function Problem({ error, lead }: { error: unknown; lead?: string }): ReactNode {
  if (!(error instanceof Error)) return null;
  return (
    <p className="notice bad" role="alert">
      {lead && <b>{lead}: </b>}
      <span className={lead ? undefined : 'sentence'}>
        <Text of={error.message} />
      </span>
    </p>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}

/** The last value that came, under any failure since. */
export function Loaded<Value>({
  from: { value, error },
  children,
}: {
  from: Pick<Polled<Value>, 'value' | 'error'>;
  children: (value: Value) => ReactNode;
}): ReactNode {
  return (
    <>
      <Problem error={error} lead={value === undefined ? 'Not loaded' : 'Out of date'} />
      {value === undefined
        ? !error && (
            <p className="empty" aria-busy>
              Loading…
            </p>
          )
        : children(value)}
    </>
  );
}
