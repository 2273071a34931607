import type { HistoryAnswers } from '@aegis/protocol';
import type { Handler } from '../call.ts';

export const HISTORY_HANDLERS: { [Kind in keyof HistoryAnswers]: Handler<Kind> } = {
  sql: ({ request }, { bus }) => ({ answer: () => bus.call('history', 'sql', request) }),
};
