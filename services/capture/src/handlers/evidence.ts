import { mayAudit, page, Refusal, statementId } from '@aegis/protocol';
import type { Handler } from '../call.ts';
import { onceEntry } from './entry.ts';

export const attachments: Handler<'attachments'> = ({ request }, parts) => ({
  answer: async () => ({
    attachments: await Promise.all(request.hashes.map((hash) => parts.attachments.statusOf(hash))),
  }),
});

export const statement: Handler<'statement'> = async (call, parts) => {
  const { request, visit, hash } = call;
  const id = statementId(parts.cell.id, visit.identity.name, hash);
  const isNew = (): boolean => !parts.statements.get(id);
  if (isNew()) {
    const subject = parts.statements.subjectFor(visit.identity, request);
    if (subject instanceof Refusal) throw subject;
    await parts.attachments.requireAll(call.visit.identity, request.attachments ?? []);
  }
  return {
    entry: onceEntry(call, parts, isNew),
    answer: () => {
      const filed = parts.statements.get(id);
      if (filed) return filed;
      throw new Refusal('conflict', `${visit.identity.name} lost the right to file this meanwhile`);
    },
  };
};

/** An agent may read what is said of its own releases. */
export const statements: Handler<'statements'> = ({ request, visit }, parts) => ({
  answer: () => {
    const subject = parts.statements.get(request.about)?.subject.id ?? request.about;
    const isReport = subject.length === 64;
    if (!isReport || !mayAudit(visit.identity)) parts.views.findFor(visit.identity, subject);
    const { items, next } = page(parts.statements.about(subject), request.offset, (each) => each);
    return { statements: items, next };
  },
});
