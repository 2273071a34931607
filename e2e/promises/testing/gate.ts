import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Bus, Runtime, SettingsFile, type Decider, type RuntimeParts } from '@aegis/ledger';
import { DECIDER, LedgerModule } from '@aegis/ledger/nest';
import {
  nameOfOperation,
  SERVICES,
  type Operation,
  type ServiceName,
  type StopAnswer,
  type StopRequest,
} from '@aegis/protocol';
import { TestCell, type Asked } from '@aegis/protocol/testing';
import { createAccount } from '@nats-io/nkeys';
import { vi } from 'vitest';
import { memoryBus, settle, tempDir, TestService } from '../../../libs/ledger/testing/index.ts';

interface Factory {
  provide: unknown;
  inject: unknown[];
  useFactory(...parts: unknown[]): unknown;
}

// Each service is wired from its own Nest module, so a wrong `follows` or `indexed` there fails here.
const forService = vi.spyOn(LedgerModule, 'forService');
const FACTORIES = new Map<string, Factory[]>();
for (const name of SERVICES) {
  const [module] = Object.values(await import(`../../../services/${name}/src/${name}.module.ts`));
  FACTORIES.set(name, Reflect.getMetadata('providers', module as object));
}
const DEFINITIONS = new Map(forService.mock.calls.map(([service]) => [service.name, service]));
const AGENT_ISSUER = createAccount();

export type GateService = TestService & { get<Part>(token: new (...parts: never[]) => Part): Part };

/** Every service of a cell in one process. Nothing runs until the test says so. */
export class Gate extends TestCell {
  readonly dir = tempDir();
  private readonly bus = memoryBus();
  private readonly services = new Map<ServiceName, GateService>();

  service(name: ServiceName): GateService {
    const service = this.services.get(name) ?? this.start(name);
    this.services.set(name, service);
    return service;
  }

  /** Another process of a service, which `run` leaves alone. */
  start(name: ServiceName, parts: Partial<RuntimeParts> = {}): GateService {
    const made = new Map<unknown, unknown>([
      [Bus, this.bus],
      [SettingsFile, this.settings(name)],
    ]);
    const get = <Part>(token: unknown): Part => {
      if (!made.has(token)) {
        const { inject, useFactory } = FACTORIES.get(name)!.find(
          ({ provide }) => provide === token,
        )!;
        made.set(token, useFactory(...inject.map(get)));
      }
      return made.get(token) as Part;
    };
    const service = new TestService(this, { ...DEFINITIONS.get(name)!, ...parts }, (runtime) => {
      made.set(Runtime, runtime);
      return get<Decider>(DECIDER);
    });
    return Object.assign(service, { get });
  }

  /** Runs all services but these, until none has anything more to write. */
  runWithout(...absent: ServiceName[]): void {
    const present = SERVICES.filter((name) => !absent.includes(name));
    settle(
      this,
      present.map((name) => this.service(name)),
    );
  }

  run(): void {
    this.runWithout();
  }

  /** Lets time pass, then runs. */
  wait(ms: number, ...absent: ServiceName[]): void {
    this.clock.advance(ms);
    this.runWithout(...absent);
  }

  /** Runs, with time passing, until the promise settles. */
  async until<Result>(promise: Promise<Result>, ...absent: ServiceName[]): Promise<Result> {
    let settled = false;
    const done = (): boolean => (settled = true);
    promise.then(done, done);
    while (!settled) {
      this.wait(50, ...absent);
      await nextTurn();
    }
    return promise;
  }

  /** `sre` hands a freeze or a revocation to the AEGIS-key signer. */
  stop(request: StopRequest): Promise<StopAnswer> {
    const signer = this.service('signer-aegis');
    signer.read();
    const envelope = Buffer.from(JSON.stringify(this.envelope('sre', [request])));
    return this.until(signer.decider.takeStop!(envelope));
  }

  /** `admin` asks for an operation, and the services run. */
  operate(operation: Operation): Asked {
    const asked = this.ask({ as: 'admin', ...nameOfOperation(operation), operation });
    this.run();
    return asked;
  }

  private settings(name: string): SettingsFile {
    const dir = join(this.dir, name);
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'agents.nk'), AGENT_ISSUER.getSeed());
    const settings = {
      trust_file: 'unused',
      key_file: 'unused',
      data_dir: 'unused',
      shelf_dir: 'unused',
      nats: { servers: ['unused'], creds_file: 'unused' },
      ops: { host: 'unused', port: 0 },
      agents: { servers: [], account: AGENT_ISSUER.getPublicKey(), signing_key_file: 'agents.nk' },
      secrets_dir: 'secrets',
    };
    writeFileSync(join(dir, 'settings.json'), JSON.stringify(settings));
    return new SettingsFile(join(dir, 'settings.json'));
  }
}
