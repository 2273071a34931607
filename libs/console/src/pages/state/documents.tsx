import { useState, type ReactNode } from 'react';
import { usePolled } from '../../data/use-polled.ts';
import { Code, linesOf } from '../../parts/differences.tsx';
import { Fold, Paged } from '../../parts/layout.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { Text } from '../../parts/text.tsx';
import { useSession } from '../../session/session.ts';

const RESOURCES_PER_PAGE = 25;

export function Documents({
  revision,
  prefix,
}: {
  revision: number;
  prefix?: string | undefined;
}): ReactNode {
  const { query } = useSession();
  const [offset, setOffset] = useState<number>();
  const state = usePolled(
    () => query({ kind: 'state', at: { revision }, prefix, offset }),
    [revision, prefix, offset],
  );
  return (
    <Loaded from={state}>
      {({ resources, next }) => (
        <>
          {resources.length === 0 && next === undefined && <Empty>No resource exists here.</Empty>}
          <Paged key={offset} items={resources} size={RESOURCES_PER_PAGE} noun="resources">
            {(page) =>
              page.map(([name, document]) => (
                <Fold key={name} title={<Text of={name} />}>
                  <Code lines={linesOf(name, document)} />
                </Fold>
              ))
            }
          </Paged>
          {next !== undefined && <button onClick={() => setOffset(next)}>Further resources</button>}
        </>
      )}
    </Loaded>
  );
}
