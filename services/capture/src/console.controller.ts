import { readFile } from 'node:fs/promises';
import { applyDecorators, Controller, Get, Header } from '@nestjs/common';

/** Each page is one file with no cell's data in it, and carries the rest of its own policy. */
const Page = (path: string): MethodDecorator =>
  applyDecorators(
    Get(path),
    Header('content-type', 'text/html; charset=utf-8'),
    Header('content-security-policy', "frame-ancestors 'none'"),
    Header('cross-origin-opener-policy', 'same-origin'),
    Header('x-content-type-options', 'nosniff'),
    Header('cache-control', 'no-cache'),
  );

@Controller()
export class ConsoleController {
  @Page('/')
  console(): Promise<Buffer> {
    return built('index.html');
  }

  @Page('/lab.html')
  lab(): Promise<Buffer> {
    return built('lab.html');
  }
}

/** This service is built as dist/services/capture.js. */
function built(name: string): Promise<Buffer> {
  return readFile(new URL(`../console/${name}`, import.meta.url));
}
