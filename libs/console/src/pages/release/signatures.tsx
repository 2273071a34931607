import { formatTime } from '@aegis/display';
import { trustFingerprint, type Permit } from '@aegis/evidence';
import type { ReactNode } from 'react';
import { download } from '../../parts/download.ts';
import { Facts } from '../../parts/layout.tsx';
import { Step } from '../../parts/timeline.tsx';
import { useSession } from '../../session/session.ts';

/** The SDK gives no permit that it has not verified. */
export function Signatures({ id, permit }: { id: string; permit: Permit }): ReactNode {
  const { trust } = useSession().me;
  const signature = ({ signature, certificate }: Permit['cortex']): ReactNode => (
    <>
      <code title={signature}>{signature.slice(0, 24)}…</code>{' '}
      <span className="muted">{formatTime(certificate.issued_at)}</span>
    </>
  );
  return (
    <Step title="Both signatures, verified in this browser" tone="good">
      <Facts
        of={{
          'Cortex key': signature(permit.cortex),
          'AEGIS key': signature(permit.aegis),
          fingerprint: <code>{trustFingerprint(trust)}</code>,
        }}
      />
      <button onClick={() => download(`${id}.permit.json`, JSON.stringify(permit))}>
        Download permit
      </button>
    </Step>
  );
}
