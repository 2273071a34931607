import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '@aegis/evidence';
import { clip, MAX_LENGTH, type Discovery, type ToolResult } from '@aegis/protocol/deliberation';
import { messageOf } from '../errors.ts';
import type { ServerSettings } from '../settings.ts';
import { withServer } from './connection.ts';
import { excerpt } from './excerpt.ts';

export interface ContextSource {
  discover(signal: AbortSignal): Promise<Discovery>;
  call(tool: string, input: JsonObject, signal: AbortSignal): Promise<ToolResult>;
}

/** Tools are named `server/tool`. Only those on a server's allow-list are offered or called. */
export function mcpContext(servers: ServerSettings[], secrets: string[]): ContextSource {
  return {
    async discover(signal) {
      const found = await Promise.all(servers.map((server) => discover(server, secrets, signal)));
      return {
        tools: found.flatMap(({ tools }) => tools),
        missing: found.flatMap(({ missing }) => missing),
      };
    },
    async call(tool, input, signal) {
      const [serverName, name = ''] = tool.split('/');
      const server = servers.find((entry) => entry.name === serverName);
      if (!server?.allow.includes(name)) throw new Error(`${tool} is not on the allow-list`);
      const text = await withServer(server, signal, async (client) =>
        textOf((await client.callTool({ name, arguments: input })) as CallToolResult),
      );
      return {
        source: tool,
        arguments: clip(JSON.stringify(input), MAX_LENGTH.input),
        text: excerpt(text, MAX_LENGTH.result, secrets),
        truncated: text.length > MAX_LENGTH.result,
      };
    },
  };
}

async function discover(
  server: ServerSettings,
  secrets: string[],
  signal: AbortSignal,
): Promise<Discovery> {
  let reason = 'the server has no such tool';
  const offered = await withServer(server, signal, (client) =>
    allowedTools(client, server.allow),
  ).catch((error: unknown) => {
    reason = excerpt(messageOf(error), MAX_LENGTH.reason, secrets);
    return new Map<string, McpTool>();
  });
  return {
    tools: [...offered.values()].map(({ name, description = name, inputSchema }) => ({
      name: `${server.name}/${name}`,
      description: clip(description, MAX_LENGTH.reason),
      input: clip(JSON.stringify(inputSchema.properties ?? {}), MAX_LENGTH.input),
    })),
    missing: server.allow
      .filter((name) => !offered.has(name))
      .map((name) => ({ source: `${server.name}/${name}`, reason })),
  };
}

async function allowedTools(client: Client, allow: string[]): Promise<Map<string, McpTool>> {
  const found = new Map<string, McpTool>();
  let cursor: string | undefined;
  do {
    const page = await client.listTools({ cursor });
    for (const tool of page.tools) if (allow.includes(tool.name)) found.set(tool.name, tool);
    cursor = page.nextCursor;
  } while (cursor);
  return found;
}

function textOf({ content, structuredContent, isError }: CallToolResult): string {
  const text = content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
  if (isError) throw new Error(text || 'the tool failed');
  if (text) return text;
  if (structuredContent) return JSON.stringify(structuredContent);
  throw new Error('the tool returned no text');
}
