import { signCheckpoint } from '@aegis/evidence';
import { TestCell } from '@aegis/protocol/testing';
import {
  checkpointLine,
  exportedMessages,
  headerLine,
  LedgerVerifier,
  messageLine,
} from '@aegis/verifier/export';
import { expect, it } from 'vitest';
import { replay, replayExport, type Watch } from './index.ts';

const outcomes: Watch<unknown> = ({ cell }) => {
  const ids: string[] = [];
  cell.observe({ ended: ({ id }) => ids.push(id) });
  return { finish: () => ids.map((id) => cell.past.releases.get(id)?.ending.outcome) };
};

it('replays messages, and an export of them, to the same end', async () => {
  const cell = new TestCell();
  cell.grant(cell.ask());
  cell.publish('capture', Uint8Array.of(0xff, 0));
  cell.refuse(cell.ask());
  const verifier = new LedgerVerifier(cell.trust);
  const lines = cell.messages.map((message) => messageLine(message, verifier.read(message)));
  const head = {
    origin: `aegis/${cell.trust.cell}`,
    size: verifier.size,
    root: verifier.tree.rootAt(verifier.size)!,
  };
  const note = signCheckpoint(head, cell.key('signer-aegis'));
  const values = [headerLine(cell.trust), ...lines, checkpointLine(note)].map((line) =>
    JSON.parse(line),
  );

  expect(await replay(cell.trust, exportedMessages(values), outcomes)).toEqual([
    'permitted',
    'denied',
  ]);
  expect(await replayExport(cell.trust, values, outcomes)).toMatchObject({
    result: ['permitted', 'denied'],
    checked: { invalidMessages: 1 },
  });
  await expect(replayExport(cell.trust, values.slice(0, -1), outcomes)).rejects.toThrow('tail');
});
