import { addressSchema, SettingsFile } from '@aegis/ledger';
import { hostApplication, LedgerTransport } from '@aegis/ledger/nest';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import * as z from 'zod';
import { CaptureModule } from './capture.module.ts';
import { createHttpAdapter } from './http-adapter.ts';

await hostApplication('capture', async (options) => {
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
  const app = await NestFactory.create<NestFastifyApplication>(CaptureModule, createHttpAdapter(), {
    ...options,
    bodyParser: false,
    forceCloseConnections: true,
  });
  const { http } = app.get(SettingsFile).section(z.object({ http: addressSchema }));
  app.connectMicroservice(LedgerTransport.options);
  // HTTP first, because readiness is reported as soon as the transport has caught up.
  await app.listen(http);
  await app.startAllMicroservices();
  return app;
});
