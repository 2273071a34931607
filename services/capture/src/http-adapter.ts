import { ATTACHMENT_SALT_BYTES, BOUNDS, HTTP_PATHS } from '@aegis/protocol';
import { FastifyAdapter } from '@nestjs/platform-fastify';

/** Bodies reach the door as bytes whatever their content type, since a signature covers exact text. */
export function createHttpAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    bodyLimit: BOUNDS.envelopeBytes,
    requestTimeout: 120_000,
    // Fastify answers a HEAD by reading the whole body, and the ledger's has no end.
    exposeHeadRoutes: false,
  });
  const fastify = adapter.getInstance();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) =>
    done(null, body),
  );
  fastify.addHook('onRoute', (route) => {
    if (route.url === HTTP_PATHS.attachments)
      route.bodyLimit = BOUNDS.attachmentBytes + ATTACHMENT_SALT_BYTES;
  });
  return adapter;
}
