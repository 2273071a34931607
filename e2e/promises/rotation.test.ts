import { configResource } from '@aegis/protocol';
import { expect, test } from 'vitest';
import { Gate } from './testing/gate.ts';

test("capture cannot put a sealing key of its own in custody's rotation", () => {
  const gate = new Gate();
  gate.run();
  const offered = gate.service('custody').runtime.keys.next();
  const outcomes = [gate.sealingKey('capture').publicKey, offered.sealing_key].map(
    (sealing_key) => {
      const asked = gate.askToChange({
        set: configResource('services', 'custody'),
        document: { ...offered, sealing_key },
      });
      gate.run();
      return gate.outcome(asked);
    },
  );
  expect(outcomes).toEqual(['denied', 'permitted']);
});
