import { parseStrictJson, parseTrust, privateKeyFromPem } from '@aegis/evidence';
import { connect, credsAuthenticator } from '@nats-io/transport-node';
import { Module, type DynamicModule, type Provider } from '@nestjs/common';
import type { Logger } from 'pino';
import { Bus } from '../bus.ts';
import { systemClock } from '../clock.ts';
import type { Decider } from '../decider.ts';
import { DiskStore } from '../disk-store.ts';
import { FolderShelf } from '../files/shelf.ts';
import { JetStreamLedger } from '../jetstream-ledger.ts';
import { Runtime } from '../runtime.ts';
import type { ServiceDefinition } from '../service.ts';
import { SettingsError, SettingsFile } from '../settings.ts';
import { createLogger, Metrics } from '../telemetry.ts';
import { exitWith } from './exit.ts';

/** The token under which a service's module provides its decider. */
export const DECIDER = Symbol('decider');

export function provideDecider(create: (runtime: Runtime) => Decider): Provider {
  return { provide: DECIDER, inject: [Runtime], useFactory: create };
}

/** Gives a service its `SettingsFile`, `Bus` and `Runtime`. */
@Module({})
export class LedgerModule {
  static forService(service: ServiceDefinition): DynamicModule {
    const log = createLogger(service.name);
    const providers = [
      { provide: SettingsFile, useFactory: readSettings },
      {
        provide: Bus,
        inject: [SettingsFile],
        useFactory: (settings: SettingsFile) => openBus(service, settings, log),
      },
      {
        provide: Runtime,
        inject: [SettingsFile, Bus],
        useFactory: (settings: SettingsFile, bus: Bus) =>
          createRuntime(service, settings, bus, log),
      },
    ];
    return { module: LedgerModule, providers, exports: providers.map(({ provide }) => provide) };
  }
}

function readSettings(): SettingsFile {
  const file = process.argv[2];
  if (file === undefined) throw new SettingsError('give the settings file as the only argument');
  return new SettingsFile(file);
}

async function openBus(
  service: ServiceDefinition,
  settings: SettingsFile,
  log: Logger,
): Promise<Bus> {
  const { servers, creds_file } = settings.common.nats;
  const connection = await connect({
    servers,
    name: service.name,
    authenticator: credsAuthenticator(settings.read(creds_file, (text) => Buffer.from(text))),
    noAsyncTraces: true,
    waitOnFirstConnect: true,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 200,
  });
  // The client gives up for good after repeated authentication errors; a fresh process is the cure.
  void connection.closed().then((error) => error && exitWith(error, log));
  return new Bus(connection, log);
}

function createRuntime(
  service: ServiceDefinition,
  settings: SettingsFile,
  bus: Bus,
  log: Logger,
): Runtime {
  const { trust_file, key_file, data_dir, shelf_dir } = settings.common;
  const metrics = new Metrics();
  metrics.collectProcessMetrics();
  return new Runtime(service, {
    trust: settings.read(trust_file, (text) => parseTrust(parseStrictJson(text))),
    key: settings.read(key_file, privateKeyFromPem),
    shelf: new FolderShelf(settings.path(shelf_dir)),
    ledger: new JetStreamLedger(bus.connection, service.name, service.unhurried),
    store: new DiskStore(settings.path(data_dir)),
    clock: systemClock,
    log,
    metrics,
    onFailure: (error) => exitWith(error, log),
  });
}
