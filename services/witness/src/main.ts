import { hostApplication } from '@aegis/ledger/nest';
import { NestFactory } from '@nestjs/core';
import { WitnessModule } from './witness.module.ts';

await hostApplication('witness', (options) =>
  NestFactory.createApplicationContext(WitnessModule, options),
);
