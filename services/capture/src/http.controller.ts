import { ENVELOPE_HEADER, HTTP_PATHS, Refusal, textOf, type TokenCheck } from '@aegis/protocol';
import {
  Body,
  Controller,
  Get,
  Header,
  Headers,
  HttpCode,
  Inject,
  Post,
  Put,
  StreamableFile,
} from '@nestjs/common';
import { AttachmentDesk } from './attachment-desk.ts';
import { CustodyClient } from './custody-client.ts';
import { Door } from './door.ts';

const EMPTY = new Uint8Array();

@Controller()
export class HttpController {
  constructor(
    @Inject(Door) private readonly door: Door,
    @Inject(AttachmentDesk) private readonly attachments: AttachmentDesk,
    @Inject(CustodyClient) private readonly custody: CustodyClient,
  ) {}

  @Post(HTTP_PATHS.submit)
  @HttpCode(200)
  @Header('content-type', 'application/json')
  submit(@Body() body: Uint8Array = EMPTY): Promise<string> {
    return this.door.submit(body);
  }

  @Put(HTTP_PATHS.attachments)
  async upload(
    @Headers(ENVELOPE_HEADER) envelope = '',
    @Body() body: Uint8Array = EMPTY,
  ): Promise<{ stored: true }> {
    await this.attachments.store(this.door.openSingle(envelope, 'upload'), body);
    return { stored: true };
  }

  @Get(HTTP_PATHS.attachments)
  @Header('x-content-type-options', 'nosniff')
  async download(@Headers(ENVELOPE_HEADER) envelope = ''): Promise<StreamableFile> {
    return new StreamableFile(
      await this.attachments.fetch(this.door.openSingle(envelope, 'download')),
    );
  }

  @Post(HTTP_PATHS.checkToken)
  @HttpCode(200)
  checkToken(@Body() body: Uint8Array = EMPTY): Promise<TokenCheck> {
    const token = tokenIn(textOf(body));
    if (token === undefined)
      throw new Refusal('malformed', 'the body is malformed: expected {"token": "…"}');
    return this.custody.call('check', { token });
  }
}

function tokenIn(body: string): string | undefined {
  try {
    const { token } = JSON.parse(body) as { token?: unknown };
    return typeof token === 'string' ? token : undefined;
  } catch {
    return undefined;
  }
}
