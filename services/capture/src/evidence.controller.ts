import { Bus, LedgerScanner, Runtime } from '@aegis/ledger';
import { ENVELOPE_HEADER, HTTP_PATHS } from '@aegis/protocol';
import { Controller, Get, Header, Headers, Inject, StreamableFile } from '@nestjs/common';
import { bundleFrames } from './bundle-frames.ts';
import { Door } from './door.ts';
import { FrameStreams } from './frame-streams.ts';
import { ledgerFrames } from './ledger-frames.ts';

/** What is too large for a reply, as a stream of frames. */
@Controller()
export class EvidenceController {
  private readonly scanner: LedgerScanner;
  private readonly streams: FrameStreams;

  constructor(
    @Inject(Door) private readonly door: Door,
    @Inject(Runtime) private readonly runtime: Runtime,
    @Inject(Bus) private readonly bus: Bus,
  ) {
    this.scanner = new LedgerScanner(runtime, bus.connection);
    this.streams = new FrameStreams(runtime);
  }

  @Get(HTTP_PATHS.ledger)
  @Header('cache-control', 'no-store')
  async ledger(@Headers(ENVELOPE_HEADER) envelope = ''): Promise<StreamableFile> {
    const call = this.door.openSingle(envelope, 'ledger');
    return new StreamableFile(
      await this.streams.open(call, ledgerFrames(this.scanner, call.request)),
    );
  }

  @Get(HTTP_PATHS.agentBundle)
  @Header('cache-control', 'no-store')
  async agentBundle(@Headers(ENVELOPE_HEADER) envelope = ''): Promise<StreamableFile> {
    const call = this.door.openSingle(envelope, 'agent_bundle');
    const parts = { bus: this.bus, scanner: this.scanner, trust: this.runtime.parts.trust };
    return new StreamableFile(await this.streams.open(call, bundleFrames(call, parts)));
  }
}
