import { createInterface } from 'node:readline';

/** Only `y` or `yes` agrees. */
export function confirm(question: string): Promise<boolean> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise((resolve) => {
    reader.once('close', () => resolve(false));
    reader.question(`${question} [y/N] `, (answer) => {
      resolve(/^y(es)?$/i.test(answer.trim()));
      reader.close();
    });
  });
}

/** Reads one line from the terminal without showing it. Ctrl-C and Ctrl-D give an empty one. */
export function promptHidden(prompt: string): Promise<string> {
  // With a terminal and no output, readline turns the echo off and draws nothing itself.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(prompt);
  const lines: string[] = [];
  return new Promise((resolve) => {
    reader.on('line', (line) => {
      lines.push(line);
      // The rest of a pasted value arrives in the same turn.
      setImmediate(() => reader.close());
    });
    reader.once('close', () => {
      process.stderr.write('\n');
      resolve([...lines, ...(lines.length > 0 && reader.line ? [reader.line] : [])].join('\n'));
    });
  });
}
