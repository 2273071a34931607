import { Bus } from '@aegis/ledger';
import {
  HTTP_PATHS,
  mergeStopAnswers,
  Refusal,
  type Reply,
  type StopAnswer,
} from '@aegis/protocol';
import { Body, Controller, HttpCode, Inject, Post } from '@nestjs/common';

const EMPTY = new Uint8Array();

/** Passes envelopes on, unopened, to the services that check them themselves. They skip the door's queues. */
@Controller()
export class RelayController {
  constructor(@Inject(Bus) private readonly bus: Bus) {}

  @Post(HTTP_PATHS.heartbeat)
  @HttpCode(200)
  heartbeat(@Body() body: Uint8Array = EMPTY): Promise<Reply> {
    return this.bus.call('tether', 'heartbeat', body);
  }

  @Post(HTTP_PATHS.stop)
  @HttpCode(200)
  async stop(@Body() body: Uint8Array = EMPTY): Promise<Reply> {
    const ask = async (service: string): Promise<StopAnswer> =>
      (await this.bus.call<{ answers: [StopAnswer] }>(service, 'stop', body)).answers[0];
    const isFinal = (error: unknown): boolean =>
      error instanceof Refusal && error.body.retry_after_ms === undefined;
    return { answers: [await mergeStopAnswers(ask('signer-aegis'), ask('custody'), isFinal)] };
  }
}
