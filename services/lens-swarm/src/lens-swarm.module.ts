import { Runtime, SettingsError, SettingsFile } from '@aegis/ledger';
import { DECIDER, LedgerModule } from '@aegis/ledger/nest';
import { LENS_SERVICES, SWARM_SERVICE } from '@aegis/protocol';
import { readSettings, SwarmError, type Settings } from '@aegis/swarm';
import { Inject, Module, type OnModuleDestroy } from '@nestjs/common';
import * as z from 'zod';
import { doorAt } from './door.ts';
import { SwarmLens } from './swarm-lens.ts';

const ownSettings = z.object({
  capture_url: z.url(),
  /** Models, limits and context servers, as YAML. The environment gives the rest. */
  swarm_file: z.string().optional(),
});

@Module({
  imports: [
    LedgerModule.forService({ name: SWARM_SERVICE, follows: LENS_SERVICES, indexed: true }),
  ],
  providers: [
    {
      provide: DECIDER,
      inject: [Runtime, SettingsFile],
      useFactory: (runtime: Runtime, file: SettingsFile) => {
        const { capture_url, swarm_file } = file.section(ownSettings);
        return new SwarmLens(
          runtime,
          swarmSettings(file, swarm_file),
          doorAt(capture_url, runtime),
        );
      },
    },
  ],
})
export class LensSwarmModule implements OnModuleDestroy {
  constructor(@Inject(DECIDER) private readonly lens: SwarmLens) {}

  onModuleDestroy(): void {
    this.lens.stop();
  }
}

function swarmSettings(file: SettingsFile, path: string | undefined): Settings {
  if (path !== undefined) return file.read(path, (yaml) => readSettings(process.env, yaml));
  try {
    return readSettings(process.env);
  } catch (error) {
    throw error instanceof SwarmError ? new SettingsError(error.message) : error;
  }
}
