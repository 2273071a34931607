import { PolicyError } from '@aegis/policy';
import { CliError } from './errors.ts';
import { nameOf } from './input.ts';
import { countOf } from './terminal/units.ts';

/** Runs a reader of one of our YAML files, and puts the file's name to each mistake. */
export function withMistakesNamed<T>(
  file: string,
  read: () => T,
  code: 'invalid_policy' | 'bad_file' = 'invalid_policy',
): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const { problems } = error;
    const name = nameOf(file);
    throw new CliError(code, `${name} has ${countOf(problems.length, 'mistake')}`, {
      lines: problems.map(({ line, column, message }) => `${name}:${line}:${column}: ${message}`),
      fields: { valid: false, problems },
    });
  }
}
