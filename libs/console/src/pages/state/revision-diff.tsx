import { useState, type ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Differences } from '../../parts/differences.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { useSession } from '../../session/session.ts';

interface Props {
  from: number;
  to: number;
  prefix?: string | undefined;
}

/** Holds one of the cell's pages at a time, however much differs. */
export function RevisionDiff({ from, to, prefix }: Props): ReactNode {
  const { query } = useSession();
  const [offset, setOffset] = useState<number>();
  const diff = usePolled(
    () => query({ kind: 'diff', from: { revision: from }, to: { revision: to }, prefix, offset }),
    [from, to, prefix, offset],
  );
  return (
    <Loaded from={diff}>
      {({ changes, next }) => (
        <>
          {changes.length === 0 && next === undefined && <Empty>Nothing differs here.</Empty>}
          <Differences key={offset} of={changes} />
          {next !== undefined && <button onClick={() => setOffset(next)}>Further changes</button>}
        </>
      )}
    </Loaded>
  );
}
