import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeUtf8, parseStrictJson } from '@aegis/evidence';
import { describeProblem } from '@aegis/protocol';
import * as z from 'zod';

export const addressSchema = z.strictObject({ host: z.string(), port: z.int().min(0).max(65_535) });

const commonSchema = z.object({
  trust_file: z.string(),
  key_file: z.string(),
  /** The snapshot and index. It can be deleted, and is then rebuilt from the ledger. */
  data_dir: z.string(),
  /** Later keys, stops and the ledger's head. Back it up with the key; it cannot be rebuilt. */
  shelf_dir: z.string(),
  nats: z.strictObject({ servers: z.array(z.string()).min(1), creds_file: z.string() }),
  /** Where health and metrics are served. */
  ops: addressSchema,
  /** Whether this cell runs `lens-swarm`. */
  swarm: z.boolean().optional(),
});

export type ServiceSettings = z.infer<typeof commonSchema>;

/** Restarting will not help: a person has to mend something. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

/** A service's settings file. Paths in it are relative to it. */
export class SettingsFile {
  readonly common: ServiceSettings;
  private readonly value: unknown;

  constructor(private readonly file: string) {
    this.value = this.read(resolve(file), parseStrictJson);
    this.common = this.section(commonSchema);
  }

  /** The fields that are particular to one service. */
  section<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.value);
    if (!parsed.success) throw new SettingsError(`${this.file}: ${describeProblem(parsed.error)}`);
    return parsed.data;
  }

  path(relative: string): string {
    return resolve(dirname(this.file), relative);
  }

  read<T>(relative: string, parse: (text: string) => T): T {
    try {
      return parse(decodeUtf8(readFileSync(this.path(relative))));
    } catch (cause) {
      throw new SettingsError(`${this.path(relative)}: ${(cause as Error).message}`, { cause });
    }
  }
}
