import {
  changedName,
  compilePolicy,
  type Change,
  type Policy,
  type Principal,
} from '@aegis/policy';
import type { CredentialDocument, IdentityDocument, PolicyDocument } from './config-documents.ts';
import { configEntryOf, POLICY_RESOURCE, type IdentitySection } from './config-names.ts';
import type { OperatorRole } from './operator-roles.ts';

const ROLES = {
  agents: 'agent',
  operators: 'operator',
  auditors: 'auditor',
  lenses: 'lens',
} as const;

export interface Identity extends Principal {
  keys: readonly string[];
  roles?: readonly OperatorRole[] | undefined;
  /** Set when it has signed with a lent key, and not with one of `keys`. */
  via?: 'link' | 'browser';
}

/** The state under `aegis/`, in the form that deciders ask for. It takes only checked changes. */
export class Configuration {
  readonly agents = new Map<string, Identity>();
  readonly operators = new Map<string, Identity>();
  readonly auditors = new Map<string, Identity>();
  readonly lenses = new Map<string, Identity>();
  readonly credentials = new Map<string, CredentialDocument>();
  /** Goes up whenever an identity, a key or a credential may have gone. */
  removals = 0;
  private readonly keyOwners = new Map<string, Identity>();
  private source = '';
  private compiled: Policy | undefined;

  get policySource(): string {
    return this.source;
  }

  /** Compiled on first use, so that a rebuild compiles no superseded policy. */
  get policy(): Policy {
    return (this.compiled ??= compilePolicy(this.source));
  }

  identity(name: string): Identity | undefined {
    return (
      this.agents.get(name) ??
      this.operators.get(name) ??
      this.auditors.get(name) ??
      this.lenses.get(name)
    );
  }

  ownerOf(key: string): Identity | undefined {
    return this.keyOwners.get(key);
  }

  apply(change: Change): void {
    const resource = changedName(change);
    const document: unknown = 'set' in change ? change.document : undefined;
    if (resource === POLICY_RESOURCE) {
      this.source = (document as PolicyDocument).source;
      this.compiled = undefined;
    }
    const entry = configEntryOf(resource);
    if (!entry || entry.section === 'services') return;
    if (document === undefined || this.identity(entry.name)) this.removals++;
    if (entry.section !== 'credentials') {
      this.setIdentity(entry.section, entry.name, document as IdentityDocument | undefined);
    } else if (document === undefined) this.credentials.delete(entry.name);
    else this.credentials.set(entry.name, document as CredentialDocument);
  }

  private setIdentity(
    section: IdentitySection,
    name: string,
    document: IdentityDocument | undefined,
  ): void {
    const previous = this[section].get(name);
    for (const key of previous?.keys ?? []) {
      // One release may have moved the key to another name already.
      if (this.keyOwners.get(key) === previous) this.keyOwners.delete(key);
    }
    if (!document) return void this[section].delete(name);
    const identity = identityFrom(section, name, document);
    this[section].set(name, identity);
    for (const key of identity.keys) this.keyOwners.set(key, identity);
  }
}

export function identityFrom(
  section: IdentitySection,
  name: string,
  { keys, groups, roles }: IdentityDocument,
): Identity {
  return { name, kind: ROLES[section], keys, groups, roles };
}
