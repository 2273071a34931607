import { styleText } from 'node:util';
import { visible } from '@aegis/display';

export { jsonLines, visible } from '@aegis/display';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Piece = string | { style: Style; text: string };
/** One line of output. No text in it can start another, or reach the terminal as a control. */
export type Line = Piece | Piece[];

export function renderLines(lines: Line[], inColor: boolean): string {
  const render = (piece: Piece): string => {
    const text = visible(textOf(piece));
    if (!inColor || typeof piece === 'string') return text;
    return styleText(piece.style, text, { validateStream: false });
  };
  return lines.map((line) => `${[line].flat().map(render).join('')}\n`).join('');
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

function widthOf(line: Line): number {
  return visible([line].flat().map(textOf).join('')).length;
}

function textOf(piece: Piece): string {
  return typeof piece === 'string' ? piece : piece.text;
}
