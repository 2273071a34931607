import {
  describeScope,
  type PendingRelease,
  type RevocationTarget,
  type Scope,
} from '@aegis/protocol';
import { LISTED, type ControlRow, type DecisionRow, type Group, type SeverRow } from './feeds.ts';
import { link, quoted } from './slack.ts';

const HEADINGS: Record<string, string> = {
  pending: 'Waiting for approval',
  permitted: 'Approved',
  denied: 'Denied',
  expired: 'Expired',
  cancelled: 'Cancelled',
  sever: 'Severed after going silent',
  freeze: 'Frozen',
  unfreeze: 'Unfrozen',
  revoke: 'Revoked',
  rollback: 'Rolled back',
  lift: 'Hold lifted',
  restore: 'Restored from a copy, and frozen',
  recover: "An operator's key was recovered",
};

interface Detail {
  scope?: Scope;
  target?: RevocationTarget;
  revision?: number;
  reason?: string;
  instance?: string;
}

/** Puts what happened into lines of Slack's mrkdwn. */
export class Wording {
  private readonly home: string;

  constructor(consoleUrl: string) {
    this.home = `${consoleUrl.replace(/\/+$/, '')}/`;
  }

  pending(releases: PendingRelease[]): string[] {
    const group = { kind: 'pending', count: releases.length, rows: releases.slice(0, LISTED) };
    return this.lines(group, ({ id, agent, action, resource, expires_at }) => [
      subject(agent, action, resource),
      `until ${expires_at.slice(0, 16).replace('T', ' ')} UTC`,
      this.release(id, 'review'),
    ]);
  }

  decisions(group: Group<DecisionRow>): string[] {
    return this.lines(group, ([id, agent, action, resource, approvers, [reason]]) => [
      subject(agent, action, resource),
      reason === undefined
        ? approvers.length > 0 && `by ${quoted(approvers.join(', '))}`
        : quoted(reason),
      this.release(id),
    ]);
  }

  severs(group: Group<SeverRow>): string[] {
    return this.lines(group, ([agent, text]) => {
      const { instance } = detailOf(text);
      return [quoted(agent), instance && quoted(instance), link(this.home, 'console')];
    });
  }

  controls(group: Group<ControlRow>): string[] {
    const isRelease = ['rollback', 'unfreeze', 'lift'].includes(group.kind);
    return this.lines(group, ([actor, id, text]) => {
      const { scope, target, revision, reason } = detailOf(text);
      return [
        scope && quoted(describeScope(scope)),
        target && quoted(`${target.type} ${target.id}`),
        group.kind === 'rollback' && revision !== undefined && `to revision ${revision}`,
        actor && `by ${quoted(actor)}`,
        reason && quoted(reason),
        isRelease ? this.release(id) : link(this.home, 'console'),
      ];
    });
  }

  private lines<Row>(
    { kind, count, rows }: Group<Row>,
    describe: (row: Row) => (string | false | undefined)[],
  ): string[] {
    const heading = `*${HEADINGS[kind] ?? kind}*`;
    const items = rows.map((row) => describe(row).filter(Boolean).join(' · '));
    if (count <= 1) return items.map((item) => `${heading}: ${item}`);
    const rest = count - rows.length;
    if (rest > 0) items.push(link(this.home, `and ${rest.toLocaleString('en')} more`));
    return [`${heading}: ${count.toLocaleString('en')}`, ...items.map((item) => `• ${item}`)];
  }

  private release(id: string, label = 'details'): string {
    return link(`${this.home}#/releases/${id}`, label);
  }
}

function subject(agent: string, action: string, resource: string): string {
  return `${quoted(action)} on ${quoted(resource)} for ${quoted(agent)}`;
}

/** A very long one comes cut short, and is then announced without its particulars. */
function detailOf(text: string): Detail {
  try {
    return JSON.parse(text) as Detail;
  } catch {
    return {};
  }
}
