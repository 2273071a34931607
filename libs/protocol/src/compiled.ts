import * as z from 'zod';

const compiledSchemas = /* @__PURE__ */ new Map<z.ZodType, z.ZodType>();

/** A schema's quick form, made on first use: making all of them was an eighth of every start. */
export function compiled<Schema extends z.ZodType>(schema: Schema): Schema {
  let quick = compiledSchemas.get(schema);
  if (!quick) compiledSchemas.set(schema, (quick = z.compile(schema)));
  return quick as Schema;
}
