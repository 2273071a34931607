import 'reflect-metadata';
import type { INestApplicationContext, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { createLogger } from '../telemetry.ts';
import { exitWith } from './exit.ts';
import { LedgerTransport } from './ledger-transport.ts';

/** Past this, a clean stop is given up. Nothing is lost by that: what was answered is on the ledger. */
const STOP_TIMEOUT_MS = 8000;

const NEST_OPTIONS = { logger: false, abortOnError: false } as const;

/** Runs a service that has no HTTP interface of its own. */
export function hostService(name: string, module: Type): Promise<void> {
  return hostApplication(name, async (options) => {
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
    const app = await NestFactory.createMicroservice(module, {
      ...options,
      ...LedgerTransport.options,
    });
    await app.listen();
    return app;
  });
}

/** Starts an application, and closes it on a signal or when its supervisor is gone. */
export async function hostApplication(
  name: string,
  start: (options: typeof NEST_OPTIONS) => Promise<INestApplicationContext>,
): Promise<void> {
  const log = createLogger(name);
  const fail = (error: unknown): never => exitWith(error, log);
  let app: INestApplicationContext | undefined = undefined;
  let stopping = false;
  const stop = (): void => {
    if (!app) process.exit(0);
    if (stopping) return;
    stopping = true;
    setTimeout(() => fail(new Error('stopping took too long')), STOP_TIMEOUT_MS);
    app.close().then(() => {
      log.info('stopped');
      process.exit(0);
    }, fail);
  };
  process
    .on('SIGTERM', stop)
    .on('SIGINT', stop)
    .on('disconnect', stop)
    .on('uncaughtException', fail);
  app = await start(NEST_OPTIONS).catch(fail);
}
