import { connect, type AegisClient } from '@aegis/sdk';
import { Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import { AEGIS, ScalingController } from './scaling.controller.ts';

/** One client for the whole service. It finds the cell through `AEGIS_DIR`. */
@Module({
  controllers: [ScalingController],
  providers: [
    { provide: AEGIS, useFactory: () => connect({ agent: process.env.AEGIS_AGENT ?? 'demo' }) },
  ],
})
export class FleetModule implements OnApplicationShutdown {
  constructor(@Inject(AEGIS) private readonly aegis: AegisClient) {}

  onApplicationShutdown(): Promise<void> {
    return this.aegis.close();
  }
}
