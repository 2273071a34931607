import { hostApplication } from '@aegis/ledger/nest';
import { NestFactory } from '@nestjs/core';
import { WitnessModule } from './witness.module.ts';

await hostApplication('witness', (options) =>
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
  NestFactory.createApplicationContext(WitnessModule, options),
);
