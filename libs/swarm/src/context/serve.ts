import type * as z from 'zod';

export interface ContextTool<Input> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  answer: (input: Input) => Promise<string>;
}

/** Serves one read-only tool over stdio, until stdin ends. */
export async function serveTool<Input>(tool: ContextTool<Input>): Promise<void> {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const { name, description } = tool;
  const inputSchema: z.ZodType = tool.input;
  const server = new McpServer({ name: `aegis-${name}`, version: '1' });
  server.registerTool(
    name,
    { description, inputSchema, annotations: { readOnlyHint: true } },
    async (input) => ({ content: [{ type: 'text', text: await tool.answer(input as Input) }] }),
  );
  await server.connect(new StdioServerTransport());
}
