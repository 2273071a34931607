import type { ReactNode } from 'react';

export type Tone = 'good' | 'bad' | 'warn' | 'plain' | 'grave';

const WORDS: Record<Exclude<Tone, 'plain'>, string> = {
  good: 'permitted approve active ready done support calm passed',
  warn: 'pending observed abstain revoking medium challenge referred queued deliberating elevated due',
  bad: 'denied deny error refused failed high rejected urgent down dropped',
  grave: 'critical immediate',
};

const TONES = new Map(
  Object.entries(WORDS).flatMap(([tone, words]) =>
    words.split(' ').map((word) => [word, tone as Tone]),
  ),
);

export function toneOf(word: string): Tone {
  return TONES.get(word) ?? 'plain';
}

/** A word of the protocol's. Its colour only repeats what it says. */
export function Badge({ of, tone = toneOf(of) }: { of: string; tone?: Tone }): ReactNode {
  return <span className={`badge ${tone}`}>{of}</span>;
}
