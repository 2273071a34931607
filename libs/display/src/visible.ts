// Controls, direction marks, separators, what draws nothing, and blanks that pass for a space.
const HIDDEN = /((?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Spells hidden characters as JSON does, so JSON text keeps its meaning. */
export function visible(text: string): string {
  return visibleParts(text).join('');
}

/** As `visible`, with each spelt character at an odd index, for a page to mark. */
export function visibleParts(text: string): string[] {
  return text.split(HIDDEN).map((part, index) => (index % 2 === 0 ? part : spell(part)));
}

function spell(character: string): string {
  if (character < ' ') return JSON.stringify(character).slice(1, -1);
  return character.replace(
    /[^]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
