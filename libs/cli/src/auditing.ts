import { AuditError, type ReadLedger } from '@aegis/audit';
import { EvidenceError, type Trust } from '@aegis/evidence';
import { LedgerDamage } from '@aegis/protocol';
import type { AegisClient } from '@aegis/sdk';
import { withClient } from './connection.ts';
import type { Context } from './context.ts';
import { CliError } from './errors.ts';

const HINTS: Record<AuditError['code'], string> = {
  empty_range: 'Check --from and --to.',
  unknown_release: 'Check the id for a typo, and that this is the right cell.',
  shared_envelope: 'Wait until it has ended, or pass --whole-envelopes to show those too.',
  wrong_report: 'Give --previous the report on the range just before this one.',
  wrong_bundle: 'Export the whole ledger after the bundle, and audit that.',
};

/** Runs `use` on the cell's own ledger, with the trust file of the context's folder. */
export function withLedger<T>(
  context: Context,
  use: (trust: Trust, read: ReadLedger) => Promise<T>,
): Promise<T> {
  return withClient(context, (client) => onLedger(client, use));
}

export function onLedger<T>(
  { trust, evidence }: AegisClient,
  use: (trust: Trust, read: ReadLedger) => Promise<T>,
): Promise<T> {
  return use(trust, () => evidence.ledger()).catch((error: unknown) => {
    if (!(error instanceof EvidenceError || error instanceof LedgerDamage)) throw explained(error);
    throw new CliError('ledger_damaged', `the cell's ledger does not verify: ${error.message}`);
  });
}

export function explained(error: unknown): unknown {
  return error instanceof AuditError
    ? new CliError('usage', error.message, { hint: HINTS[error.code] })
    : error;
}
