import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Piece = string | { style: Style; text: string };
/** One line of output. No text in it can start another, or reach the terminal as a control. */
export type Line = Piece | Piece[];

// Controls, direction marks, separators, what draws nothing, and blanks that pass for a space.
const HIDDEN = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const COMPACT_JSON_LENGTH = 72;

export function renderLines(lines: Line[], inColor: boolean): string {
  const render = (piece: Piece): string => {
    const text = visible(textOf(piece));
    if (!inColor || typeof piece === 'string') return text;
    return styleText(piece.style, text, { validateStream: false });
  };
  return lines.map((line) => `${[line].flat().map(render).join('')}\n`).join('');
}

/** Spells hidden characters as JSON does, so JSON text keeps its meaning. */
export function visible(text: string): string {
  return text.replace(HIDDEN, (character) =>
    character < ' '
      ? JSON.stringify(character).slice(1, -1)
      : character.replace(
          /[^]/g,
          (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
        ),
  );
}

export function styled(style: Style, text: string): Piece {
  return { style, text };
}

export function indent(lines: Line[], margin = '  '): Line[] {
  return lines.map((line) => (line === '' ? line : [margin, line].flat()));
}

/** Aligns all but the last cell of each row, which may hold several pieces. */
export function table(rows: Line[][]): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.slice(0, -1).forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
    });
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => cell !== '');
    return row
      .slice(0, last + 1)
      .flatMap((cell, column) =>
        column === last
          ? cell
          : [cell, ' '.repeat((widths[column] ?? 0) - widthOf(cell) + 2)].flat(),
      );
  });
}

export function headings(...titles: string[]): Line[] {
  return titles.map((title) => styled('dim', title));
}

export type Fact = [label: string, ...values: (Line | undefined)[]];

/** Labels with their values, one value a line. A label without any is left out. */
export function facts(entries: Fact[]): Line[] {
  return table(
    entries.flatMap(([label, ...values]) =>
      values
        .filter((value) => value !== undefined)
        .map((value, index) => [index === 0 ? styled('dim', label) : '', value]),
    ),
  );
}

/** On one line where that is short. */
export function jsonLines(value: unknown): string[] {
  const compact = JSON.stringify(value);
  if (compact.length <= COMPACT_JSON_LENGTH) return [compact];
  return JSON.stringify(value, null, 2).split('\n');
}

function widthOf(line: Line): number {
  return visible([line].flat().map(textOf).join('')).length;
}

function textOf(piece: Piece): string {
  return typeof piece === 'string' ? piece : piece.text;
}
