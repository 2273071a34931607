import type { ControlsAnswer } from '@aegis/protocol';
import type { ReactNode } from 'react';
import { usePolled, type Polled } from '../../data/use-polled.ts';
import { Badge } from '../../parts/badge.tsx';
import { Panel } from '../../parts/layout.tsx';
import { Loaded } from '../../parts/notices.tsx';
import { Text } from '../../parts/text.tsx';
import type { Query } from '../../route.ts';
import { useSession } from '../../session/session.ts';
import { Leases, SignIns, Tethers } from './holdings.tsx';
import { Restrictions, Revocations } from './restrictions.tsx';
import { StopProvider, Freeze, RevokeByName } from './stops.tsx';

const POLL_MS = 3000;

/** The stops need nothing else on the page to have loaded. */
export function Fleet({
  controls,
  query,
}: {
  controls: Polled<ControlsAnswer>;
  query: Query;
}): ReactNode {
  return (
    <StopProvider onStop={controls.refresh}>
      {(receipt) => (
        <>
          <div className="heading">
            <h1>Fleet</h1>
            <RevokeByName />
            <Freeze />
          </div>
          {receipt}
          <div className="stack">
            {controls.value && <Restrictions {...controls.value} onDone={controls.refresh} />}
            <Services />
            <Leases key={query.agent} agent={query.agent} />
            <Tethers />
            <SignIns />
            {controls.value && <Revocations {...controls.value} />}
          </div>
        </>
      )}
    </StopProvider>
  );
}

function Services(): ReactNode {
  const { query } = useSession();
  const health = usePolled(() => query({ kind: 'health' }), [], POLL_MS);
  return (
    <Panel title="Services">
      <Loaded from={health}>
        {({ services }) => (
          <ul className="services">
            {services.map(({ name, ready, reason }) => (
              <li key={name}>
                <Badge of={ready ? 'ready' : 'down'} /> {name}
                {reason && (
                  <div className="muted">
                    <Text of={reason} />
                  </div>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}
