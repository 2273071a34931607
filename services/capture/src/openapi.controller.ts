import { HTTP_PATHS } from '@aegis/protocol';
import { Controller, Get, Header } from '@nestjs/common';
import { openApiDocument } from './openapi.ts';

@Controller()
export class OpenApiController {
  private text: string | undefined;

  @Get(HTTP_PATHS.openApi)
  @Header('content-type', 'application/json')
  document(): string {
    return (this.text ??= JSON.stringify(openApiDocument()));
  }
}
