import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Fleet } from './fleet.ts';
import { measure, round, type Measurement } from './load.ts';
import type { Suite } from './suite.ts';

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
/** The server sends a file's text twice, so the larger result is 5 MB. */
const FILE_BYTES = { small: 100, large: 2_500_000 };

/** What `aegis mcp` adds to a call from the official client to the filesystem server. */
export const gateway: Suite = async ({ dir, seconds }) => {
  const files = join(dir, 'files');
  mkdirSync(files);
  const fleet = await Fleet.start(join(dir, 'cell'), 1);
  const server = [
    fromRoot('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'),
    files,
  ];
  const front = [fromRoot('dist/aegis.js'), '--dir', fleet.dir, 'mcp', '--resource', 'dev/fs'];
  try {
    const client = (await fleet.connect('http'))(0);
    const asked = { action: 'call', resource: 'dev/fs/read_text_file' };
    const attached = { ...asked, attachments: { arguments: '{}' } };
    await measure(1, seconds / 4, () => client.release(attached));
    // The part of the added time that is the cell's.
    const results: Record<string, unknown> = {
      release_alone: await measure(1, seconds / 4, () => client.release(asked)),
      release_with_attachment: await measure(1, seconds / 4, () => client.release(attached)),
    };
    for (const [size, bytes] of Object.entries(FILE_BYTES)) {
      const path = join(files, size);
      writeFileSync(path, Buffer.alloc(bytes, 'a line of text, of an ordinary length\n'));
      const direct = await reading(server, path, seconds / 2);
      const gated = await reading([...front, '--', process.execPath, ...server], path, seconds / 2);
      results[size] = { direct, gated, added_p50_ms: round(gated.p50_ms - direct.p50_ms) };
    }
    return results;
  } finally {
    await fleet.stop();
  }
};

async function reading(args: string[], path: string, seconds: number): Promise<Measurement> {
  // Imported at the top, the MCP SDK would run before the bundle has set up zod.
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }),
  );
  const call = async (): Promise<void> => {
    const result = await client.callTool({ name: 'read_text_file', arguments: { path } });
    if (result.isError) throw new Error(JSON.stringify(result.content));
  };
  try {
    await measure(1, seconds / 2, call);
    return await measure(1, seconds, call);
  } finally {
    await client.close();
  }
}
