import { expect, test, vi } from 'vitest';
import { Gate as McpGate } from '../../libs/gateway/src/mcp/gate.ts';
import { AegisClient } from '../../libs/sdk/src/client.ts';
import { Door } from '../../services/capture/src/door.ts';
import { Gate } from './testing/gate.ts';

test('capture cannot get a denied call forwarded by pointing at a release that was permitted', async () => {
  const gate = new Gate();
  vi.spyOn(Date, 'now').mockImplementation(() => gate.clock.nowMs());
  gate.run();
  const door = gate.service('capture').get(Door);
  let decoy: string | undefined;
  const submit = async (envelope: string) => {
    const reply = JSON.parse(await gate.until(door.submit(Buffer.from(envelope))));
    if (reply.answers[0].outcome !== 'denied') return reply;
    return { answers: [{ id: decoy, outcome: 'pending', waiting_for: 'people', reasons: [] }] };
  };
  const client = new AegisClient({
    identity: { cell: gate.trust.cell, agent: 'demo', key: gate.key('demo'), timeoutMs: 5000 },
    trust: gate.trust,
    transport: { submit },
  } as never);
  const decide = (resource: string) =>
    new McpGate(client, () => {}).decide(
      {
        action: 'call',
        resources: [resource],
        params: {},
        content: {},
        message: { jsonrpc: '2.0' },
      },
      { signal: new AbortController().signal, onWaiting: () => {} },
    );

  const permitted = await decide('dev/read');
  expect(permitted).toMatchObject({ releases: [{ outcome: 'permitted' }] });
  if ('releases' in permitted) decoy = permitted.releases[0]!.id;
  expect(await decide('elsewhere/write')).toEqual({
    refusal: expect.stringContaining('the cell answered for another release'),
  });
});
