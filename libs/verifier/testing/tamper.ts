import { canonicalJson } from '@aegis/evidence';
import fc from 'fast-check';

type Container = Record<string, unknown>;

/** A function that changes, drops, adds or reorders one thing, anywhere in a copy of some JSON. */
export const alteration = fc
  .tuple(fc.constantFrom('change', 'drop', 'add', 'reorder'), fc.nat(), fc.nat())
  .map(([kind, place, choice]) => <T extends object>(original: T) => {
    const altered = structuredClone(original);
    const places = placesIn(altered as Container, '');
    const { parent, key, path } = places[place % places.length]!;
    const siblings = Object.keys(parent);
    if (kind === 'change') parent[key] = changed(parent[key], choice);
    else if (kind === 'reorder') {
      const other = siblings[choice % siblings.length]!;
      [parent[key], parent[other]] = [parent[other], parent[key]];
    } else if (Array.isArray(parent)) {
      if (kind === 'drop') parent.splice(Number(key), 1);
      else parent.splice(choice % (parent.length + 1), 0, parent[Number(key)]);
    } else if (kind === 'drop') Reflect.deleteProperty(parent, key);
    else parent[['extra', 'constructor', 'payload_', 'public_key'][choice % 4]!] = parent[key];
    fc.pre(canonicalJson(altered) !== canonicalJson(original));
    return { altered, kind, path };
  });

function placesIn(
  parent: Container,
  prefix: string,
): { parent: Container; key: string; path: string }[] {
  return Object.entries(parent).flatMap(([key, value]) => [
    { parent, key, path: prefix + key },
    ...(typeof value === 'object' && value !== null
      ? placesIn(value as Container, `${prefix}${key}.`)
      : []),
  ]);
}

/** Mostly keeps the shape, so that the change gets past the check of structure. */
function changed(value: unknown, choice: number): unknown {
  if (typeof value === 'number') return value + (choice % 2 ? 1 : -1);
  if (typeof value !== 'string' || choice % 10 === 0) return [null, 0, '', [], {}][choice % 5];
  const characters = [...value];
  const at = choice % Math.max(characters.length, 1);
  characters[at] = characters[at] === '1' ? '2' : '1';
  return characters.join('');
}
