import type * as z from 'zod';
import { unknownWord } from '../text.ts';
import { checkOutline, tierNamesIn } from './outline.ts';
import { toPlainData } from './plain.ts';
import { policySchema, type PolicyFile } from './schema.ts';
import { MAX_PROBLEMS, Source, type Path } from './source.ts';

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  number: 'a number',
  object: 'a mapping of keys to values',
  record: 'a mapping of names to settings',
  string: 'text',
};

/** Reads and checks a policy file, or throws a `PolicyError` with the mistakes that it found. */
export function readPolicyFile(text: string, registered?: readonly string[]): PolicyFile {
  return readYamlFile(text, (data, report) => {
    checkOutline(data, report);
    return policySchema(tierNamesIn(data), registered);
  });
}

/** As `readPolicyFile`, for any file. `schemaFor` may report mistakes of its own. */
export function readYamlFile<T>(
  text: string,
  schemaFor: (
    data: unknown,
    report: (path: Path, message: string) => void,
    lineOf: (path: Path) => number,
  ) => z.ZodType<T>,
): T {
  const source = new Source(text);
  const data = toPlainData(source) ?? {};
  const schema = schemaFor(
    data,
    (path, message) => source.report(source.keyPosition(path), labelled(path, message)),
    (path) => source.lineOf(path),
  );
  const parsed = schema.safeParse(data, {
    error: describeWrongType,
  });
  if (!parsed.success) {
    for (const issue of parsed.error.issues.slice(0, MAX_PROBLEMS)) reportIssue(source, issue);
    throw source.error();
  }
  source.throwIfProblems();
  return parsed.data;
}

function reportIssue(source: Source, issue: z.core.$ZodIssue): void {
  if (issue.code === 'unrecognized_keys') {
    const knownKeys = issue.message.split(' ');
    for (const key of issue.keys.slice(0, MAX_PROBLEMS)) {
      source.report(source.keyPosition([...issue.path, key]), unknownWord('key', key, knownKeys));
    }
  } else {
    const offset = issue.code === 'custom' ? Number(issue.params?.offset ?? 0) : 0;
    source.report(source.valuePosition(issue.path, offset), labelled(issue.path, issue.message));
  }
}

function describeWrongType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === undefined) return 'is required';
  if (issue.input === null) return 'has no value';
  const wanted = `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  return issue.expected === 'string' ? `${wanted}; put it in quotes` : wanted;
}

function labelled(path: Path, message: string): string {
  return `${path.findLast((step) => typeof step === 'string') ?? 'the file'}: ${message}`;
}
