import type { SettingsFile } from '@aegis/ledger';
import { Refusal, type Answers } from '@aegis/protocol';
import { encodeUser } from '@nats-io/jwt';
import { fromPublic, fromSeed, type KeyPair } from '@nats-io/nkeys';
import * as z from 'zod';

const settingsSchema = z.object({
  agents: z.strictObject({
    servers: z.array(z.string()),
    account: z.string(),
    signing_key_file: z.string(),
  }),
});

/**
 * Admits agents to NATS. The issuing key is scoped by the server: whoever it admits can only submit
 * envelopes and read their own replies.
 */
export class NatsPasses {
  private readonly settings: z.infer<typeof settingsSchema>['agents'];
  private readonly issuer: KeyPair;

  constructor(file: SettingsFile) {
    this.settings = file.section(settingsSchema).agents;
    this.issuer = file.read(this.settings.signing_key_file, (seed) =>
      fromSeed(Buffer.from(seed.trim())),
    );
  }

  async issue(agent: string, user: string): Promise<Answers['connect']> {
    const { account, servers } = this.settings;
    const jwt = await encodeUser(
      agent,
      userKey(user),
      account,
      {},
      { signer: this.issuer, scopedUser: true },
    );
    return { servers, jwt, inbox_prefix: `_INBOX.${user}` };
  }
}

function userKey(user: string): KeyPair {
  try {
    return fromPublic(user);
  } catch {
    throw new Refusal(
      'malformed',
      'the request is malformed: nats_user is not the public key of a NATS user',
    );
  }
}
