import {
  JsonError,
  parseCanonicalJson,
  parseStrictJson,
  type Json,
  type JsonObject,
} from '@aegis/evidence';

/** An event's payload. One that is no object says nothing, as it does to the cell's readers. */
export function payloadOf(text: string): JsonObject {
  return parseLeniently(text, parseCanonicalJson);
}

export function requestOf(text: string): JsonObject {
  return parseLeniently(text, parseStrictJson);
}

export function objectIn(value: Json | undefined): JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textsIn(value: Json | undefined): string[] {
  return listIn(value).filter((item) => typeof item === 'string');
}

function parseLeniently(text: string, parse: (text: string) => Json): JsonObject {
  try {
    return objectIn(parse(text));
  } catch (error) {
    if (error instanceof JsonError) return {};
    throw error;
  }
}
