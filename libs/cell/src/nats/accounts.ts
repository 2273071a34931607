import { HEARTBEAT_SUBJECT, SUBMIT_SUBJECT } from '@aegis/protocol';
import {
  type Account,
  type SigningKey,
  createUser,
  encodeAccount,
  encodeOperator,
  encodeUser,
  fmtCreds,
} from '@nats-io/jwt';
import { type Seeds, accountKey } from './seeds.ts';
import { AGENTS_ACCOUNT, LEDGER_ACCOUNT, SYSTEM_ACCOUNT, boundaryOf } from './topology.ts';

export const ATTACHMENTS_ACCOUNT = 'capture';
const JETSTREAM_ACCOUNTS = [LEDGER_ACCOUNT, ATTACHMENTS_ACCOUNT];

// In a JWT an absent limit means zero, and -1 means none.
const NO_MESSAGE_LIMITS = { subs: -1, data: -1, payload: -1 };
const NO_ACCOUNT_LIMITS = { conn: -1, imports: -1, exports: -1, wildcards: true };
const JETSTREAM_ON_DISK = { disk_storage: -1, streams: -1, consumer: -1 };

export function accountNames(services: readonly string[]): string[] {
  return [SYSTEM_ACCOUNT, LEDGER_ACCOUNT, AGENTS_ACCOUNT, ...services];
}

/** The part of the server's configuration that says who exists and what each may do. */
export async function operatorConfig(seeds: Seeds, services: readonly string[]): Promise<object> {
  const publicKeyOf = (account: string): string => accountKey(seeds, account).publicKey;
  const preload: Record<string, string> = {};
  for (const name of accountNames(services)) {
    const claims: Partial<Account> = {
      ...boundaryOf(name, services, seeds),
      limits: {
        ...NO_MESSAGE_LIMITS,
        ...NO_ACCOUNT_LIMITS,
        ...(JETSTREAM_ACCOUNTS.includes(name) && JETSTREAM_ON_DISK),
      },
      signing_keys: name === AGENTS_ACCOUNT ? [agentScope(seeds)] : [],
    };
    const key = publicKeyOf(name);
    preload[key] = await encodeAccount(name, key, claims, { signer: seeds.operator.seed });
  }
  const system = publicKeyOf(SYSTEM_ACCOUNT);
  return {
    operator: await encodeOperator('aegis', seeds.operator.seed, { system_account: system }),
    system_account: system,
    resolver: 'MEMORY',
    resolver_preload: preload,
  };
}

/** A credentials file for a new user, who may do all that the account may. */
export async function issueCreds(seeds: Seeds, account: string): Promise<Uint8Array> {
  const user = createUser();
  return fmtCreds(await encodeUser(account, user, accountKey(seeds, account).seed), user);
}

/** The server applies this template to every user that the key signs, whatever its JWT says. */
function agentScope(seeds: Seeds): SigningKey {
  return {
    kind: 'user_scope',
    key: seeds.agentIssuer.publicKey,
    role: 'agent',
    template: {
      ...NO_MESSAGE_LIMITS,
      pub: { allow: [SUBMIT_SUBJECT, HEARTBEAT_SUBJECT] },
      sub: { allow: ['_INBOX.{{subject()}}.>'] },
    },
  };
}
