// Capture here records whatever it is given, so all that holds is held by the signers.
import { generateSigningKey, signEnvelope, type SigningKey } from '@aegis/evidence';
import { BOUNDS, type Request } from '@aegis/protocol';
import type { Asked } from '@aegis/protocol/testing';
import { beforeEach, expect, it } from 'vitest';
import { Gate } from './testing/gate.ts';

const TTL_MS = 60_000;
let gate: Gate;

beforeEach(() => void (gate = new Gate()));

function sendWith(key: SigningKey, agent: string, request: Request): Asked {
  const draft = {
    cell: gate.trust.cell,
    agent,
    issuedAtMs: gate.clock.nowMs(),
    validForMs: 60_000,
  };
  return gate.record(signEnvelope({ ...draft, requests: [JSON.stringify(request)] }, key))[0]!;
}

function invite(agent: string, by = gate.key(agent)): SigningKey {
  const link = generateSigningKey();
  sendWith(by, agent, { kind: 'invite', key: link.publicKey, ttl_ms: TTL_MS });
  return link;
}

function signIn(agent: string, link = invite(agent)): SigningKey {
  const browser = generateSigningKey();
  sendWith(link, agent, { kind: 'sign_in', key: browser.publicKey });
  return browser;
}

function outcomeOfVote(key: SigningKey, { requester = 'demo', then = () => {} } = {}) {
  const asked = gate.ask({ as: requester, resource: 'prod/web' });
  sendWith(key, 'sre', gate.ballot(asked));
  gate.clock.advance(1);
  then();
  gate.run();
  return gate.outcome(asked);
}

function giveRole(role: string): void {
  const document = { keys: [gate.key('sre').publicKey], groups: [], roles: [role] };
  const asked = gate.askToChange({ set: 'aegis/operators/sre', document });
  gate.run();
  expect(gate.outcome(asked)).toBe('permitted');
}

it("counts a browser's vote, also once it has signed out, but not on its operator's own request", () => {
  expect(outcomeOfVote(signIn('sre'), { requester: 'sre' })).toBe('pending');
  const browser = signIn('sre');
  const then = () => void sendWith(browser, 'sre', { kind: 'sign_out' });
  expect(outcomeOfVote(browser, { then })).toBe('permitted');
  gate.clock.advance(1);
  expect(outcomeOfVote(browser)).toBe('pending');
});

it.each<[string, () => SigningKey]>([
  ['a link', () => invite('sre')],
  ['a key that capture invited', () => signIn('sre', invite('sre', gate.key('capture')))],
  ["a key that another operator's link vouched for", () => signIn('sre', invite('admin'))],
  ['a key that a browser invited', () => signIn('sre', invite('sre', signIn('sre')))],
  [
    'a key whose invitation is forged',
    () => {
      const link = generateSigningKey();
      const forged = gate.envelope('sre', [
        { kind: 'invite', key: link.publicKey, ttl_ms: TTL_MS },
      ]);
      gate.record({ ...forged, signature: gate.envelope('sre', [{ kind: 'whoami' }]).signature });
      return signIn('sre', link);
    },
  ],
  [
    'the second to use a link, whose invitation is replayed',
    () => {
      const link = invite('sre');
      signIn('sre', link);
      gate.send('sre', { kind: 'invite', key: link.publicKey, ttl_ms: TTL_MS });
      return signIn('sre', link);
    },
  ],
  [
    'one who came late to a link',
    () => {
      const link = invite('sre');
      gate.clock.advance(BOUNDS.signInLinkMs + 1);
      return signIn('sre', link);
    },
  ],
  [
    'a browser whose time is up',
    () => {
      const browser = signIn('sre');
      gate.clock.advance(TTL_MS + 1);
      return browser;
    },
  ],
])('ignores the vote of %s', (_, keyOf) => expect(outcomeOfVote(keyOf())).toBe('pending'));

it('ignores what a role does not allow, under either key', () => {
  const browser = signIn('sre');
  giveRole('viewer');
  for (const key of [gate.key('sre'), browser]) expect(outcomeOfVote(key)).toBe('pending');
  const asked = gate.ask({ as: 'sre' });
  gate.run();
  expect(gate.ending(asked)?.reasons.join()).toContain('it takes the role sre or admin');
  giveRole('approver');
  expect(outcomeOfVote(browser)).toBe('permitted');
});

it("denies a browser's request to configure the cell, and refuses an approver's freeze", async () => {
  const document = { keys: [generateSigningKey().publicKey], groups: [] };
  const resource = 'aegis/operators/other';
  const asked = sendWith(signIn('admin'), 'admin', {
    kind: 'release',
    idempotency_key: 'one',
    action: 'configure',
    resource,
    changes: [{ set: resource, document }],
  });
  giveRole('approver');
  expect(gate.outcome(asked)).toBe('denied');
  await expect(gate.stop({ kind: 'freeze', scope: {}, nonce: '1' })).rejects.toThrow('role sre');
});
