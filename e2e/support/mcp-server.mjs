// An MCP server that uses the parts of the protocol that the filesystem server does not.
import { setTimeout as sleep } from 'node:timers/promises';
import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const say = (value) => ({ content: [{ type: 'text', text: String(value) }] });

export function testServer(secretOf = () => process.env.SERVER_KEY) {
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = new McpServer(
    { name: 'test', version: '1' },
    { capabilities, taskStore: new InMemoryTaskStore() },
  );
  const tool = (name, run) => server.registerTool(name, {}, run);
  let count = 0;
  let cancelled = 0;
  tool('count', () => say(++count));
  tool('pid', () => say(process.pid));
  tool('cancelled', () => say(cancelled));
  tool(
    'hang',
    ({ signal }) => new Promise(() => signal.addEventListener('abort', () => cancelled++)),
  );
  tool('steps', async ({ _meta: { progressToken }, sendNotification }) => {
    for (const progress of [0, 1])
      await sendNotification({
        method: 'notifications/progress',
        params: { progressToken, progress, total: 1 },
      });
    await sleep(100);
    return say('stepped');
  });
  tool('sample', async () => {
    const { content } = await server.server.createMessage({ messages: [], maxTokens: 1 });
    return say(content.text);
  });
  tool('leak', (extra) => {
    const secret = secretOf(extra);
    if (process.env.SERVER_KEY) console.error(`the key is ${secret}`);
    return say(JSON.stringify({ secret, length: secret.length, basic: btoa(`user:${secret}`) }));
  });
  server.experimental.tasks.registerToolTask(
    'job',
    { execution: { taskSupport: 'required' } },
    {
      async createTask({ taskStore }) {
        const task = await taskStore.createTask({ pollInterval: 20 });
        setTimeout(() => taskStore.storeTaskResult(task.taskId, 'completed', say('job done')), 50);
        return { task };
      },
      getTask: ({ taskId, taskStore }) => taskStore.getTask(taskId),
      getTaskResult: ({ taskId, taskStore }) => taskStore.getTaskResult(taskId),
    },
  );
  for (const name of ['open', 'closed'])
    server.registerResource(name, `notes://all/${name}`, {}, ({ href }) => ({
      contents: [{ uri: href, text: name }],
    }));
  server.registerPrompt('greet', {}, () => ({
    messages: [{ role: 'user', content: { type: 'text', text: 'hello' } }],
  }));
  return server;
}

if (process.argv[2] === 'stdio') {
  console.log('a banner that is not MCP');
  await testServer().connect(new StdioServerTransport());
}
