import { existsSync } from 'node:fs';
import {
  generateSigningKey,
  privateKeyFromPem,
  privateKeyToPem,
  publicKeyFromPem,
} from '@aegis/evidence';
import {
  configResource,
  DEFAULT_ROLES,
  describeProblem,
  operatorDocument,
  SECTIONS,
  type IdentityDocument,
  type OperatorRole,
  type RegisteredRole,
} from '@aegis/protocol';
import type { WaitFlags } from '../asking.ts';
import { existingCell } from '../cell/folder.ts';
import { checkName, configure, readEntry, readSection, unchanged } from '../configuring.ts';
import { withClient } from '../connection.ts';
import type { Context } from '../context.ts';
import { CliError } from '../errors.ts';
import { writeOutput } from '../files.ts';
import { readParsed } from '../input.ts';
import type { Result } from '../terminal/output.ts';
import { headings, table } from '../terminal/text.ts';

interface AddFlags extends WaitFlags {
  publicKey?: string;
  group?: string[];
  role?: OperatorRole[];
}

interface ChosenKey {
  publicKey: string;
  /** Where the private key is kept, if on this machine. */
  file?: string;
  /** A new private key, which is saved only if it is going to be registered. */
  unsavedPem?: string;
}

export async function add(
  kind: RegisteredRole,
  context: Context,
  name: string,
  flags: AddFlags,
): Promise<Result> {
  checkName(name);
  const { publicKey, file, unsavedPem } = await chooseKey(context, name, flags.publicKey);
  const roles = flags.role && [...new Set(flags.role)].sort();
  const document = {
    keys: [publicKey],
    groups: [...new Set(flags.group)].sort(),
    ...(roles && { roles }),
  };
  const { error } = operatorDocument.safeParse(document);
  if (error) throw new CliError('usage', describeProblem(error));

  return withClient(context, async (client) => {
    const entry = await readEntry<IdentityDocument>(client, configResource(SECTIONS[kind], name));
    if (entry.document) {
      const difference = differenceBetween(entry.document, document);
      if (!difference && (!roles || rolesOf(document) === rolesOf(entry.document)))
        return unchanged(entry, `The ${kind} ${name} is registered already`);
      if (difference)
        throw new CliError('conflict', `the ${kind} ${name} exists already, with ${difference}`, {
          hint: `Choose another name, or remove it first: ${context.suggest(`${kind} remove ${name}`)}`,
        });
    }
    if (file && unsavedPem) writeOutput(file, unsavedPem, 'wx');
    return configure(context, client, entry, {
      title: entry.document ? `change the roles of ${name}` : `add the ${kind} ${name}`,
      document,
      wait: flags.wait,
      facts: [
        ['groups', document.groups.join(', ') || undefined],
        ['roles', kind === 'operator' ? rolesOf(document) : undefined],
        ['public key', publicKey],
        ['private key', file && `${file} (${unsavedPem ? 'new' : 'was there already'})`],
      ],
      fields: { name, public_key: publicKey, key_file: file },
      afterwards:
        kind === 'lens'
          ? lensSteps(context, name)
          : file
            ? [`To act as this ${kind}, add --as ${name} to a command.`]
            : undefined,
    });
  });
}

export async function list(kind: RegisteredRole, context: Context): Promise<Result> {
  const identities = await withClient(context, (client) =>
    readSection<IdentityDocument>(client, SECTIONS[kind]),
  );
  const ofOperators = (text: string): string[] => (kind === 'operator' ? [text] : []);
  const rows = identities.map(({ name, groups, keys, roles }) => [
    name,
    ...ofOperators(rolesOf({ roles })),
    groups.join(',') || '-',
    keys.join(' '),
  ]);
  return {
    json: identities,
    text:
      rows.length > 0
        ? table([headings('NAME', ...ofOperators('ROLES'), 'GROUPS', 'PUBLIC KEY'), ...rows])
        : [`There is no ${kind} that ${context.identity} may see.`],
  };
}

export function remove(
  kind: RegisteredRole,
  context: Context,
  name: string,
  { wait }: WaitFlags,
): Promise<Result> {
  checkName(name);
  return withClient(context, async (client) => {
    const entry = await readEntry(client, configResource(SECTIONS[kind], name));
    if (!entry.document) {
      throw new CliError('not_found', `${context.identity} sees no ${kind} named ${name}`, {
        hint: `See the names: ${context.suggest(`${kind} list`)}`,
      });
    }
    const keyFile = existingCell(context).keyFile(name);
    return configure(context, client, entry, {
      title: `remove the ${kind} ${name}`,
      document: undefined,
      wait,
      afterwards: existsSync(keyFile)
        ? [`Adding ${name} again would reuse ${keyFile}. If that key has leaked, delete it.`]
        : undefined,
    });
  });
}

function lensSteps({ suggest }: Context, name: string): string[] {
  return [
    `Start it with defineLens() from the SDK, or: ${suggest(`lens run ${name} --webhook URL`)}`,
    `Then list ${name} among a tier's lenses in the policy.`,
  ];
}

async function chooseKey(
  context: Context,
  name: string,
  publicKeyFile?: string,
): Promise<ChosenKey> {
  if (publicKeyFile) return { publicKey: await readParsed(publicKeyFile, publicKeyFromPem) };
  const file = existingCell(context).keyFile(name);
  if (existsSync(file))
    return { file, publicKey: (await readParsed(file, privateKeyFromPem)).publicKey };
  const key = generateSigningKey();
  return { file, publicKey: key.publicKey, unsavedPem: privateKeyToPem(key) };
}

function differenceBetween(
  current: IdentityDocument,
  wanted: IdentityDocument,
): string | undefined {
  if (current.keys.join() !== wanted.keys.join()) return 'another key';
  return current.groups.toSorted().join() === wanted.groups.join() ? undefined : 'other groups';
}

function rolesOf({ roles }: Pick<IdentityDocument, 'roles'>): string {
  return (roles ?? DEFAULT_ROLES).toSorted().join();
}
