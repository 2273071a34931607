import { visible } from '@aegis/display';

/** HTML that is safe as it stands. Anything else that enters a template is text. */
export class Markup {
  constructor(readonly text: string) {}
}

type Part = Markup | Markup[] | string | number;

export function html(template: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(String.raw({ raw: template }, ...parts.map(render)));
}

function render(part: Part): string {
  if (Array.isArray(part)) return part.map(render).join('');
  if (part instanceof Markup) return part.text;
  return String(part)
    .replace(/[^\n\t]+/g, visible)
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
