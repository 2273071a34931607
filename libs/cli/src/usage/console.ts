import { InvalidArgumentError, type Command } from 'commander';
import { define } from './define.ts';

export function defineConsoleCommands(program: Command): void {
  define(program, 'console', {
    summary: 'print a one-time link that signs a browser in to the console',
    details:
      'Whoever opens the link first, within ten minutes, acts as that operator under a key that the browser makes.',
    as: 'admin',
    examples: [
      'aegis console',
      'aegis console --as on-call --url https://aegis.example.com --ttl 1h',
    ],
    load: async () => (await import('../commands/console.ts')).consoleLink,
  })
    .option('--ttl <duration>', 'how long the browser stays signed in (default: 12h)')
    .option('--url <url>', 'where the browser reaches the cell, if through a proxy', baseUrl);

  define(program, 'sign-ins', {
    summary: 'list the browsers that are signed in to the console',
    details: 'To bar another operator\'s, run "aegis revoke key KEY".',
    as: 'admin',
    examples: ['aegis sign-ins'],
    load: async () => (await import('../commands/console.ts')).signIns,
  });

  define(program, 'sign-out', {
    summary: "end all of an operator's own sign-ins and unused links",
    as: 'admin',
    examples: ['aegis sign-out --as on-call'],
    load: async () => (await import('../commands/console.ts')).signOut,
  });
}

function baseUrl(text: string): string {
  if (/^https?:\/\/[^#?]+$/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError(
    'Give an address with no ? or #, such as https://aegis.example.com.',
  );
}
