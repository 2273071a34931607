// Apart from the audit's kit, since a gate loads every service.
import { sha256 } from '@aegis/evidence';
import { configResource, type Request, type ServiceName } from '@aegis/protocol';
import { releaseRequest, type Asked } from '@aegis/protocol/testing';
import { Gate } from '../promises/testing/gate.ts';

const ATTACHMENT = sha256('attachment');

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
