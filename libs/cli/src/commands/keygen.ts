import { existsSync } from 'node:fs';
import { generateSigningKey, privateKeyToPem, publicKeyToPem } from '@aegis/evidence';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { writeOutput } from '../files.ts';
import type { Result } from '../terminal/output.ts';
import { facts, indent, styled } from '../terminal/text.ts';

const PUBLIC_FILE = 0o644;

export function keygen(_context: Context, { output }: { output: string }): Result {
  const [keyFile, publicKeyFile] = [`${output}.key`, `${output}.pub.pem`];
  const taken = [keyFile, publicKeyFile].find((file) => existsSync(file));
  if (taken !== undefined) {
    throw new CliError('bad_file', `${taken} exists already, and a key is never overwritten`, {
      hint: 'Choose another prefix with -o.',
    });
  }
  const key = generateSigningKey();
  writeOutput(keyFile, privateKeyToPem(key), 'wx');
  writeOutput(publicKeyFile, publicKeyToPem(key.publicKey), 'wx', PUBLIC_FILE);
  return {
    json: { key_file: keyFile, public_key_file: publicKeyFile, public_key: key.publicKey },
    text: [
      [styled('green', '✓ '), 'Made an Ed25519 key pair.'],
      ...indent(
        facts([
          ['keep secret', keyFile],
          ['share', publicKeyFile],
          ['public key', key.publicKey],
        ]),
      ),
    ],
  };
}
