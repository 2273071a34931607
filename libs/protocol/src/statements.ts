import { statementId } from '@aegis/evidence';
import type { Cell } from './cell.ts';
import type { Identity } from './configuration.ts';
import type { FiledStatement } from './evidence-answers.ts';
import type { StatementTarget } from './evidence-requests.ts';
import { Refusal } from './refusal.ts';
import type { Received } from './release.ts';
import type { RequestOf } from './requests.ts';
import type { Archive, Store } from './store.ts';
import { authenticSigner } from './tally.ts';
import { isoTime } from './time.ts';

type StatementRequest = RequestOf<'statement'>;

export { statementId };

/**
 * The findings, challenges and rulings that count, by the release or report that they go back to.
 * It checks each signature and role itself. Make it before the first message is read, on an indexed cell.
 */
export class Statements {
  private readonly byId: Archive<FiledStatement>;
  private readonly threadLengths: Archive<number>;
  private readonly threadItems: Archive<string>;

  constructor(
    private readonly cell: Cell,
    store: Store,
  ) {
    this.byId = store.archive('statements');
    this.threadLengths = store.archive('statement-threads');
    this.threadItems = store.archive('statement-thread-items');
    cell.observe({
      received: (received) => {
        if (received.request.kind === 'statement') this.add(received as Received<StatementRequest>);
      },
    });
  }

  get(id: string): FiledStatement | undefined {
    return this.byId.get(id);
  }

  /** All that goes back to a release's id or a report's hash, oldest first. */
  *about(subject: string): Generator<FiledStatement> {
    const length = this.threadLengths.get(subject) ?? 0;
    for (let place = 0; place < length; place++) {
      const statement = this.get(this.threadItems.get(`${subject} ${place}`) ?? '');
      if (statement) yield statement;
    }
  }

  /** The release or report that the statement would go back to, or why this filer cannot make it. */
  subjectFor(filer: Identity, { type, against }: StatementRequest): StatementTarget | Refusal {
    const earlier = against.type === 'statement' ? this.get(against.id) : undefined;
    const subject = earlier?.subject ?? against;
    const parties = subject.type === 'release' ? this.partiesTo(subject.id) : [];
    if (subject.type === 'statement' || !parties)
      return new Refusal('not_found', `there is no ${subject.type} ${subject.id}`);
    if (type !== 'ruling') return subject;

    if (filer.kind !== 'operator')
      return new Refusal('forbidden', 'only an operator may rule; file a finding or a challenge');
    const interest = parties.includes(filer.name)
      ? `asked for or voted on release ${subject.id}`
      : this.hasPleaded(filer, earlier) && 'filed what is in dispute';
    return interest
      ? new Refusal('forbidden', `${filer.name} ${interest}, so another operator must rule`)
      : subject;
  }

  private partiesTo(id: string): string[] | undefined {
    const release = this.cell.open.get(id) ?? this.cell.past.releases.get(id);
    if (!release) return undefined;
    const requester = 'ending' in release ? release.agent : release.origin.agent;
    return [requester, ...release.votes.map(({ origin }) => origin.agent)];
  }

  /** Whether the filer wrote this statement, or one that it answers. */
  private hasPleaded(filer: Identity, last: FiledStatement | undefined): boolean {
    for (let statement = last; statement; statement = this.get(statement.against.id))
      if (statement.by === filer.name) return true;
    return false;
  }

  private add({ request, hash, origin, position }: Received<StatementRequest>): void {
    const id = statementId(this.cell.id, origin.agent, hash);
    const filer = this.get(id) ? undefined : authenticSigner(this.cell, origin, 'statement');
    if (!filer) return;
    const subject = this.subjectFor(filer, request);
    if (subject instanceof Refusal) return;
    const { type, against, text, decision, attachments } = request;
    this.byId.set(id, {
      id,
      type,
      against,
      subject,
      text,
      decision,
      attachments,
      by: filer.name,
      role: filer.kind as FiledStatement['role'],
      at: isoTime(origin.recordedMs),
      sequence: position[0],
    });
    const place = this.threadLengths.get(subject.id) ?? 0;
    this.threadItems.set(`${subject.id} ${place}`, id);
    this.threadLengths.set(subject.id, place + 1);
  }
}
