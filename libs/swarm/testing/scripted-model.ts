import type { IncomingHttpHeaders } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from './http.ts';

// How each task starts, in the last line of its prompt. A reassessment is asked as `assess`.
const TASKS = {
  observe: 'You are Scout',
  revise: 'You are Risk. Revise',
  assess: 'You are Risk',
  select: 'You gather context',
  view: 'You are Critic. Form',
  critique: 'You are Critic. Check',
  plan: 'You are Commander',
  single: 'You judge alone',
};

export type Task = keyof typeof TASKS;

export interface ModelRequest {
  task: Task;
  prompt: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

/**
 * An object is sent as JSON, a string as it is, and an Error as status 400. A function may return
 * any of them, or a promise of one. A list gives successive replies, and its last one repeats.
 */
type Reply = object | string | ((request: ModelRequest) => unknown);
export type Script = Partial<Record<Task, Reply | Reply[]>>;

export const silence = (): Promise<never> => new Promise(() => undefined);

/** A local server that answers from a script, in OpenAI's, Gemini's or Anthropic's format. */
export async function scriptedModel(script: Script = {}) {
  const requests: ModelRequest[] = [];
  const server = await listen(async (incoming, response) => {
    const body = (await json(incoming)) as ModelRequest['body'];
    const prompt = promptIn(body);
    const lastLine = prompt.split('\n').at(-1)!;
    const task = (Object.keys(TASKS) as Task[]).find((name) => lastLine.startsWith(TASKS[name]))!;
    const request = { task, prompt, path: incoming.url!, headers: incoming.headers, body };
    const turn = requests.filter((earlier) => earlier.task === task).length;
    requests.push(request);
    const replies = [script[task] ?? new Error(`no reply is scripted for ${task}`)].flat();
    const scripted = replies[Math.min(turn, replies.length - 1)];
    const reply = typeof scripted === 'function' ? await scripted(request) : scripted;
    response.writeHead(reply instanceof Error ? 400 : 200, { 'content-type': 'application/json' });
    const answer =
      reply instanceof Error
        ? { error: { message: reply.message } }
        : onTheWire(request, typeof reply === 'string' ? reply : JSON.stringify(reply));
    response.end(JSON.stringify(answer));
  });
  return {
    ...server,
    requests,
    env: { AEGIS_MODEL_URL: `${server.url}/v1`, AEGIS_MODEL: 'scripted' },
    /** Replaces the script, and forgets the requests so far. */
    play(next: Script): void {
      script = next;
      requests.length = 0;
    },
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof scriptedModel>>;

function promptIn(body: object): string {
  type Parts = { text?: string }[];
  const { messages, contents } = body as Record<
    string,
    { content?: string | Parts; parts?: Parts }[]
  >;
  const { content, parts } = (messages ?? contents)!.at(-1)!;
  return typeof content === 'string' ? content : (content ?? parts)!.at(-1)!.text!;
}

/** Every reply costs 100 tokens in and 20 out. */
function onTheWire({ path, body }: ModelRequest, text: string): object {
  if (path.endsWith(':generateContent')) {
    return {
      candidates: [{ content: { role: 'model', parts: [{ text }] }, finishReason: 'STOP' }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 },
    };
  }
  if (path.endsWith('/messages')) {
    const content = body.tools
      ? { type: 'tool_use', id: 'call', name: 'json', input: JSON.parse(text) }
      : { type: 'text', text };
    return {
      type: 'message',
      content: [content],
      stop_reason: body.tools ? 'tool_use' : 'end_turn',
      usage: { input_tokens: 100, output_tokens: 20 },
    };
  }
  return {
    choices: [{ message: { role: 'assistant', content: text }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
  };
}
