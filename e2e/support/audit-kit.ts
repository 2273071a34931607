import { auditLedger, exportLines, type AuditOptions, type ExportOptions } from '@aegis/audit';
import { signCheckpoint } from '@aegis/evidence';
import type { TestCell } from '@aegis/protocol/testing';
import { LedgerVerifier, type AuditReport } from '@aegis/verifier/export';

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
