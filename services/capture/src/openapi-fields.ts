import * as z from 'zod';

export const text = z.string();
export const texts = z.array(text);
export const count = z.int().nonnegative();
export const time = z.iso.datetime({ precision: 3 });
export const id = text.regex(/^[0-9a-f]{32}$/);
export const hash = text.regex(/^[0-9a-f]{64}$/);
export const about = { agent: text, action: text, resource: text };

/** The `next` of a page, which the following request gives under this name. */
export function nextAs(field: string): z.ZodOptional<z.ZodInt> {
  return count.optional().describe(`Ask again with this as \`${field}\` for the rest.`);
}

export function opaque<T>(description: string): z.ZodType<T> {
  return z.custom<T>().meta({ type: 'object', description });
}
