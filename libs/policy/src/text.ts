const MAX_REFUSALS = 10;
const MAX_MESSAGE_LENGTH = 499;
const MAX_QUOTED_LENGTH = 100;

/** Controls, format and bidi marks, unpaired surrogates, and line and paragraph separators. */
export const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;

/** Adds a refusal, keeping the list short and fit for a terminal and for the ledger. */
export function addRefusal(refusals: string[], text: string): void {
  if (refusals.length >= MAX_REFUSALS) return;
  const refusal = printable(text);
  if (!refusals.includes(refusal)) refusals.push(refusal);
}

export function printable(text: string, maxLength = MAX_MESSAGE_LENGTH): string {
  const clipped = text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
  return clipped.split(UNPRINTABLE).join('\ufffd');
}

export function quote(text: string): string {
  return `"${printable(text, MAX_QUOTED_LENGTH)}"`;
}

export function codePointName(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Says that `word` is unknown, and offers a near miss or else the choices. */
export function unknownWord(kind: string, word: string, known: readonly string[]): string {
  const choices = known.slice(0, 50);
  const typed = word.slice(0, 40).toLowerCase();
  const [nearest] = choices
    .map((choice) => ({ choice, edits: editDistance(typed, choice.slice(0, 40).toLowerCase()) }))
    .filter(
      ({ choice, edits }) => edits <= Math.ceil(choice.length / 3) || typed.startsWith(choice),
    )
    .sort((a, b) => a.edits - b.edits);
  const unknown = `unknown ${kind} ${quote(word)}`;
  if (nearest) return `${unknown}; did you mean ${quote(nearest.choice)}?`;
  return `${unknown}; ${choices.length > 0 ? `use one of ${choices.join(', ')}` : 'none is defined'}`;
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let line = 0; line < from.length; line++) {
    let diagonal = line;
    let left = line + 1;
    row = row.map((above, column) => {
      if (column === 0) return left;
      left = Math.min(above + 1, left + 1, diagonal + (from[line] === to[column - 1] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row[to.length] ?? 0;
}
