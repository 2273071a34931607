import { AegisError, UnavailableError, type AegisClient } from '@aegis/sdk';
import {
  Body,
  Controller,
  Headers,
  HttpException,
  Inject,
  Param,
  ParseIntPipe,
  Put,
} from '@nestjs/common';

export const AEGIS = Symbol('aegis');

@Controller()
export class ScalingController {
  constructor(@Inject(AEGIS) private readonly aegis: AegisClient) {}

  /** A caller whose request is pending repeats it, with the same key, once a person has decided. */
  @Put(':stage/:service')
  async scale(
    @Param('stage') stage: string,
    @Param('service') service: string,
    @Body('replicas', ParseIntPipe) replicas: number,
    @Headers('idempotency-key') idempotencyKey?: string,
  ): Promise<{ release: string; revision: number | undefined }> {
    try {
      const { id, revision, report } = await this.aegis.release({
        action: 'scale',
        resource: `${stage}/${service}`,
        set: { replicas },
        idempotencyKey,
      });
      if (report?.status !== 'done') {
        console.log(`scaling ${stage}/${service} to ${replicas}`); // the real work goes here
        await this.aegis.report(id, 'done');
      }
      return { release: id, revision };
    } catch (error) {
      if (!(error instanceof AegisError)) throw error;
      const refused = error.code === 'pending' ? 202 : 403;
      throw new HttpException(error.message, error instanceof UnavailableError ? 503 : refused);
    }
  }
}
