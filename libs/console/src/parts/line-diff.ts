export interface DiffLine {
  /** `…` stands for unchanged lines that are left out. */
  sign: ' ' | '+' | '-' | '…';
  text: string;
}

const CONTEXT_LINES = 3;
/** Beyond this many pairs of lines, the differing middle is shown as removed and added whole. */
const COMPARED_PAIRS = 1_000_000;

/** Every changed line, with a few around it. */
export function diffLines(before: string[], after: string[]): DiffLine[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return withoutDistant([
    ...signed(' ', before.slice(0, head)),
    ...align(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    ...signed(' ', before.slice(before.length - tail)),
  ]);
}

/** By the longest common subsequence. */
function align(before: string[], after: string[]): DiffLine[] {
  const lines: DiffLine[] = [];
  let [old, next] = [0, 0];
  if (before.length * after.length <= COMPARED_PAIRS) {
    const width = after.length + 1;
    const lengths = new Uint16Array((before.length + 1) * width);
    const common = (row: number, column: number): number => lengths[row * width + column] ?? 0;
    for (let row = before.length - 1; row >= 0; row--) {
      for (let column = after.length - 1; column >= 0; column--) {
        lengths[row * width + column] =
          before[row] === after[column]
            ? common(row + 1, column + 1) + 1
            : Math.max(common(row + 1, column), common(row, column + 1));
      }
    }
    while (old < before.length && next < after.length) {
      const isSame = before[old] === after[next];
      const sign = isSame ? ' ' : common(old + 1, next) >= common(old, next + 1) ? '-' : '+';
      lines.push({ sign, text: (sign === '+' ? after[next] : before[old]) as string });
      if (sign !== '+') old++;
      if (sign !== '-') next++;
    }
  }
  return [...lines, ...signed('-', before.slice(old)), ...signed('+', after.slice(next))];
}

function withoutDistant(lines: DiffLine[]): DiffLine[] {
  const kept: DiffLine[] = [];
  lines.forEach((line, index) => {
    const around = lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    if (around.some(({ sign }) => sign !== ' ')) kept.push(line);
    else if (kept.at(-1)?.sign !== '…') kept.push({ sign: '…', text: '' });
  });
  return kept;
}

function signed(sign: DiffLine['sign'], texts: string[]): DiffLine[] {
  return texts.map((text) => ({ sign, text }));
}
