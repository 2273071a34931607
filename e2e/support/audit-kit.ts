import { auditLedger, exportLines, type AuditOptions, type ExportOptions } from '@aegis/audit';
import { sha256, signCheckpoint } from '@aegis/evidence';
import { configResource, type Request, type ServiceName } from '@aegis/protocol';
import { releaseRequest, type Asked, type TestCell } from '@aegis/protocol/testing';
import { LedgerVerifier, type AuditReport } from '@aegis/verifier/export';
import { Gate } from '../promises/testing/gate.ts';

export const ATTACHMENT = sha256('attachment');

/** A checkpoint of all that the ledger holds, under the AEGIS-key signer's first key. */
export function checkpointOf(cell: TestCell): string {
  const verifier = new LedgerVerifier(cell.trust);
  for (const message of cell.messages) verifier.read(message);
  const { size } = verifier;
  const head = {
    origin: `aegis/${cell.trust.cell}`,
    size,
    root: verifier.tree.rootAt(size) as string,
  };
  return signCheckpoint(head, cell.key('signer-aegis'));
}

/** Stands in for a signer that the test does not run. */
export function seal(cell: TestCell): void {
  cell.write('signer-aegis', { type: 'checkpoint.sealed', payload: { note: checkpointOf(cell) } });
}

export function auditOf(cell: TestCell, options?: AuditOptions): Promise<AuditReport> {
  return auditLedger(cell.trust, cell.messages, options);
}

/** An export's lines, parsed. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests tamper with them freely
export async function exportOf(cell: TestCell, options?: ExportOptions): Promise<any[]> {
  const values = [];
  for await (const line of exportLines(cell.trust, () => cell.messages, options))
    values.push(JSON.parse(line));
  return values;
}

/** `admin` asks for the key that the service offers. */
export function rotate(gate: Gate, service: ServiceName): Asked {
  const document = gate.service(service).runtime.keys.next();
  return gate.askToChange({
    set: configResource('services', service),
    document,
  });
}

/** A short history with a stray message, rotations, and one release that has everything happen to it. */
export function eventfulCell(): { gate: Gate; asked: Asked } {
  const gate = new Gate();
  gate.ask({ as: 'other', params: { note: 'business of other' } });
  gate.publish('quorum', Uint8Array.of(0xff, 0x00, 0x0a));
  gate.wait(1000);
  const [asked] = gate.send(
    'demo',
    releaseRequest({
      resource: 'prod/web',
      changes: [{ set: 'prod/web', document: { version: 2, built: true } }],
      credential: 'demo-token',
      sealing_key: gate.sealingKey('demo').publicKey,
      attachments: [{ name: 'plan', hash: ATTACHMENT }],
    }),
    releaseRequest({ params: { note: 'other business of demo' } }),
  ) as [Asked];
  gate.wait(1000);
  gate.vote('second-operator', asked);
  gate.wait(1000);
  rotate(gate, 'signer-aegis');
  gate.wait(1000);
  const { release } = asked;
  gate.send('other', gate.redemption(asked));
  const { cell, ...payload } = gate.envelope('demo', [
    { kind: 'record', type: 'step', payload: 1, release },
  ]);
  gate.write('capture', { type: 'records.received', payload });
  gate.send('demo', { kind: 'report', release, status: 'done' });
  const finding: Request = {
    kind: 'statement',
    type: 'finding',
    against: { type: 'release', id: release },
    text: 'Why?',
  };
  gate.send('sre', finding);
  rotate(gate, 'lens-risk');
  gate.wait(1000);
  gate.operate({ type: 'erase', hashes: [ATTACHMENT] });
  gate.wait(1000);
  return { gate, asked };
}
