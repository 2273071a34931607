import { readFileSync } from 'node:fs';
import { parseCosignerKey, parseTrust, privateKeyFromPem, type SigningKey } from '@aegis/evidence';
import { addressSchema, SettingsError } from '@aegis/ledger';
import { loadJson } from '@aegis/ledger/files';
import { z } from 'zod';

const keyFile = z
  .string()
  .transform((file): SigningKey => privateKeyFromPem(readFileSync(file, 'utf8')));
const cosignerKey = z.string().transform(parseCosignerKey);

const schema = z.strictObject({
  cell: z.strictObject({
    url: z.string(),
    trust: z.unknown().transform(parseTrust),
    auditor: z.string(),
    key: keyFile,
  }),
  key: keyFile,
  verifier_key: cosignerKey,
  peers: z.array(z.strictObject({ url: z.string(), key: cosignerKey })),
  quiet_after_ms: z.number(),
  listen: addressSchema,
  copy_dir: z.string(),
  checkpoint_file: z.string(),
  unanimous_file: z.string(),
  alarm_file: z.string(),
  theirs_dir: z.string(),
});

export type Settings = z.output<typeof schema>;

/** Reads the file that `aegis witness run` writes, and the keys that it names. */
export function readSettings(file: string | undefined): Settings {
  if (file === undefined) throw new SettingsError('give the settings file as the only argument');
  try {
    return schema.parse(loadJson(file));
  } catch (error) {
    throw new SettingsError(`${file}: ${(error as Error).message}`);
  }
}
