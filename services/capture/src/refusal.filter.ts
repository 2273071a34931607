import { refusedBy, Runtime } from '@aegis/ledger';
import { BOUNDS, Refusal, REFUSAL_STATUS } from '@aegis/protocol';
import {
  Catch,
  HttpException,
  Inject,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import type { FastifyReply } from 'fastify';

/** Gives every HTTP failure the form that a refusal has over NATS. */
@Catch()
export class RefusalFilter implements ExceptionFilter {
  constructor(@Inject(Runtime) private readonly runtime: Runtime) {}

  catch(exception: unknown, host: ArgumentsHost): void {
    const refused = refusedBy(asRefusal(exception), this.runtime.parts.log);
    const { code, retry_after_ms } = refused.error;
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    if (retry_after_ms !== undefined)
      void reply.header('retry-after', Math.ceil(retry_after_ms / 1000));
    void reply.status(REFUSAL_STATUS[code]).type('application/json').send(JSON.stringify(refused));
  }
}

function asRefusal(exception: unknown): unknown {
  const status =
    exception instanceof HttpException
      ? exception.getStatus()
      : (exception as { statusCode?: number }).statusCode;
  if (status === 404) return new Refusal('not_found', 'the cell has no such path');
  if (status === 413) {
    return new Refusal(
      'too_large',
      `the body is too large: the limit is ${BOUNDS.envelopeBytes} bytes for an envelope, and ${BOUNDS.attachmentBytes} for an attachment`,
    );
  }
  if (status !== undefined && status < 500)
    return new Refusal('malformed', (exception as Error).message);
  return exception;
}
