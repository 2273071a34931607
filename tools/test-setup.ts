import { findNatsServer } from '../libs/cell/src/binary/find.ts';

/** Fetches nats-server once, before tests in several workers each go looking for it. */
export async function setup(): Promise<void> {
  await findNatsServer({ onProgress: console.error });
}
