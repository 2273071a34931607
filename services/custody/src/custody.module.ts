import { Bus, Runtime, SettingsFile } from '@aegis/ledger';
import { DECIDER, LedgerModule } from '@aegis/ledger/nest';
import { Module } from '@nestjs/common';
import * as z from 'zod';
import { Counter } from './counter.ts';
import { Custody } from './custody.ts';
import { SecretStore } from './secret-store.ts';

const settingsSchema = z.object({ secrets_dir: z.string() });

@Module({
  imports: [
    LedgerModule.forService({
      name: 'custody',
      follows: ['tether'],
      unhurried: ['signer-cortex'],
      indexed: false,
      anchored: true,
    }),
  ],
  providers: [
    {
      provide: SecretStore,
      inject: [Runtime, SettingsFile],
      useFactory: ({ keys }: Runtime, settings: SettingsFile) =>
        new SecretStore(settings.path(settings.section(settingsSchema).secrets_dir), keys),
    },
    {
      provide: DECIDER,
      inject: [Runtime, SecretStore],
      useFactory: (runtime: Runtime, secrets: SecretStore) => new Custody(runtime, secrets),
    },
    {
      provide: Counter,
      inject: [Runtime, DECIDER, SecretStore, Bus],
      useFactory: (runtime: Runtime, custody: Custody, secrets: SecretStore, bus: Bus) =>
        new Counter(runtime, custody, secrets).serve(bus),
    },
  ],
})
export class CustodyModule {}
