import type { Json } from '@aegis/evidence';
import {
  CONFIG_ROOT,
  configEntryOf,
  CONFIGURE_ACTION,
  NAME,
  type ConfigSection,
} from '@aegis/protocol';
import type { AegisClient } from '@aegis/sdk';
import { ask, type WaitFlags } from './asking.ts';
import type { Context } from './context.ts';
import { CliError } from './errors.ts';
import type { Result } from './terminal/output.ts';
import { styled, type Fact, type Line } from './terminal/text.ts';
import { exitCodeOf, nextSteps, outcomeLines, releaseJson } from './views/outcome.ts';

export interface Entry<Document> {
  resource: string;
  document: Document | undefined;
  /** The cell's revision when it was read. */
  revision: number;
}

export interface ConfigChange extends WaitFlags {
  /** Such as `add agent deployer`. */
  title: string;
  /** Undefined deletes the entry. */
  document: Json | undefined;
  facts?: Fact[];
  fields?: object;
  /** Said once the change is in force. */
  afterwards?: Line[];
}

export async function readEntry<Document>(
  client: AegisClient,
  resource: string,
): Promise<Entry<Document>> {
  const { revision, resources } = await client.state({ prefix: resource });
  return { resource, revision, document: resources[resource] as Document | undefined };
}

/** In order of name. */
export async function readSection<Document>(
  client: AegisClient,
  section: ConfigSection,
): Promise<({ name: string } & Document)[]> {
  const { resources } = await client.state({ prefix: `${CONFIG_ROOT}/${section}` });
  return Object.keys(resources)
    .sort()
    .map((resource) => ({
      name: configEntryOf(resource)?.name ?? resource,
      ...(resources[resource] as Document),
    }));
}

/** Puts a change through the gate, which denies it if the entry has changed since it was read. */
export async function configure(
  context: Context,
  client: AegisClient,
  { resource, revision }: Entry<unknown>,
  change: ConfigChange,
): Promise<Result> {
  const { title, document, facts, fields, afterwards } = change;
  const changes = [document === undefined ? { delete: resource } : { set: resource, document }];
  const options = { action: CONFIGURE_ACTION, resource, changes, ifRevision: revision };
  const release = await ask(context, client, options, change);
  const changed = release.outcome === 'permitted';
  return {
    json: { ...releaseJson(release), changed, ...fields },
    text: [
      ...outcomeLines(release, styled('bold', title), facts),
      ...(changed && afterwards ? ['', ...afterwards] : nextSteps(context, release)),
    ],
    exitCode: exitCodeOf(release),
  };
}

export function unchanged({ revision }: Entry<unknown>, why: string): Result {
  return {
    json: { changed: false, revision },
    text: [[styled('green', '✓ '), `${why}; nothing was changed.`]],
  };
}

/** Agents, operators and credentials share one rule for names, which also makes them safe in paths. */
export function checkName(name: string): void {
  if (!NAME.pattern.test(name))
    throw new CliError('usage', `"${name}" is not a name: ${NAME.expected}`);
}
