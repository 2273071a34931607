// The little of Node that the client uses. A browser's build puts these in its place, so Node's own stay as quick as they are.
import { utf8Length } from '@aegis/evidence';

export const Buffer = { byteLength: utf8Length };

export function setImmediate(task: () => void): void {
  globalThis.setTimeout(task);
}

/** As in `node:timers/promises`. */
export function setTimeout(delayMs: number): Promise<void> {
  return new Promise((resolve) => globalThis.setTimeout(resolve, delayMs));
}
