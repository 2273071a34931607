import { isObject, parseStrictJson, type Json, type JsonObject } from '@aegis/evidence';
import * as z from 'zod';
import { GatewayError } from '../error.ts';

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
const MAX_DEPTH = 256;

/** JSON-RPC's codes. */
export const RPC = { parse: -32700, invalid: -32600, internal: -32603, refused: -32003 } as const;

export type Id = string | number;

export interface Message {
  jsonrpc: '2.0';
  id?: Id | null | undefined;
  method?: string | undefined;
  params?: JsonObject | undefined;
  result?: JsonObject | undefined;
  error?: JsonObject | undefined;
}

/** One end of a session, as the gateway writes to it. */
export interface Client {
  /**
   * @param bytes The message as the server spelt it, if nothing in it has changed.
   * @param related The client's request that it belongs to.
   */
  send(message: Message, options?: { bytes?: Buffer | undefined; related?: Id | undefined }): void;
}

export interface Server {
  /** Rejects if the server did not take it. */
  send(message: Message): Promise<void>;
  /** Lets the server finish, and then ends it. */
  close(): Promise<void>;
}

export interface ServerEvents {
  message(message: Message, bytes?: Buffer): void;
  closed(departure: Departure): void;
}

export interface Departure {
  reason: string;
  /** It could not start, or ended with an error of its own. */
  hasFailed: boolean;
}

export type OpenServer = (events: ServerEvents) => Server;

const object = z.custom<JsonObject>(isObject);
const id = z.union([z.string(), z.number()]);
const jsonrpc = z.literal('2.0');

// No other key is let through: some servers would read `Method` as `method`.
const clientMessage = z.union([
  z.strictObject({ jsonrpc, id: id.optional(), method: z.string(), params: object.optional() }),
  z.strictObject({ jsonrpc, id, result: object }),
  z.strictObject({ jsonrpc, id: id.nullish(), error: object }),
]);

/** Refuses text that the server could read as another document than the gate is shown. */
export function parseClientJson(text: string): Json {
  return parseStrictJson(text, MAX_DEPTH);
}

export function asClientMessage(value: unknown): Message {
  const parsed = clientMessage.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new GatewayError('malformed', 'this is not a JSON-RPC 2.0 message of the kind MCP uses');
}

export function idOf(value: unknown): Id | undefined {
  return isObject(value) ? asId(value.id) : undefined;
}

export function asId(value: unknown): Id | undefined {
  return typeof value === 'string' || typeof value === 'number' ? value : undefined;
}

export function objectAt(parent: JsonObject | undefined, key: string): JsonObject | undefined {
  const value = parent?.[key];
  return isObject(value) ? value : undefined;
}

export function failure(id: Id | undefined, code: number, message: string): Message {
  return { jsonrpc: '2.0', id: id ?? null, error: { code, message } };
}

/** A model reads a tool's error, and a client hides the protocol's. A task's caller takes only a task. */
export function refusal({ id, method, params }: Message, text: string): Message {
  if (method !== 'tools/call' || params?.task !== undefined)
    return failure(asId(id), RPC.refused, text);
  return { jsonrpc: '2.0', id, result: { content: [{ type: 'text', text }], isError: true } };
}
