import { LedgerDamage } from '@aegis/protocol';
import type { Logger } from 'pino';
import { SettingsError } from '../settings.ts';

/** EX_CONFIG of sysexits.h. It tells a supervisor that a restart will not help. */
const REFUSES_TO_RUN = 78;

export function exitWith(error: unknown, log: Logger): never {
  const needsPerson = error instanceof LedgerDamage || error instanceof SettingsError;
  if (needsPerson) log.fatal(error.message);
  else log.fatal(error);
  process.exit(needsPerson ? REFUSES_TO_RUN : 1);
}
