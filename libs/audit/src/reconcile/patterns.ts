/** A call, in the log's own words. */
export interface Deed {
  identity: string;
  verb: string;
  object: string;
}

/** A pattern is the pieces of text between its stars. */
type Pattern = readonly string[];

export type Conditions = { [Name in keyof Deed]?: Pattern[] | undefined };
export type Renaming = Conditions & { result: string };

const NAMES = ['identity', 'verb', 'object'] as const;

export function meets(conditions: Conditions, deed: Deed): boolean {
  return NAMES.every((name) => !conditions[name] || capture(conditions[name], deed[name]));
}

export function rename(rules: readonly Renaming[], deed: Deed, name: keyof Deed): string {
  const rule = rules.find((candidate) => meets(candidate, deed));
  if (!rule) return deed[name];
  const values = [deed[name], ...(capture(rule[name] ?? [], deed[name]) ?? [])];
  return rule.result.replace(/\$(\d)/g, (_, digit: string) => values[Number(digit)] ?? '');
}

/** What each star stands for, in the first pattern that matches. A star takes as little as it can. */
export function capture(patterns: readonly Pattern[], text: string): string[] | undefined {
  for (const pattern of patterns) {
    const stars = starsIn(pattern, text);
    if (stars) return stars;
  }
  return undefined;
}

function starsIn(pieces: Pattern, text: string): string[] | undefined {
  const head = pieces[0] ?? '';
  if (!text.startsWith(head)) return undefined;
  const stars: string[] = [];
  let position = head.length;
  for (const piece of pieces.slice(1)) {
    const isLast = stars.length === pieces.length - 2;
    const found = isLast ? text.lastIndexOf(piece) : text.indexOf(piece, position);
    if (found < position) return undefined;
    stars.push(text.slice(position, found));
    position = found + piece.length;
  }
  return position === text.length ? stars : undefined;
}
