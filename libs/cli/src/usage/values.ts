import { InvalidArgumentError } from 'commander';

export function nonEmpty(text: string): string {
  expect(text !== '', 'It cannot be empty.');
  return text;
}

export function filePrefix(text: string): string {
  expect(/[^/]$/.test(text), 'End it with a name, such as keys/deployer.');
  return text;
}

/** Prefixes match whole segments, so `prod/` can only mean `prod`. */
export function prefix(text: string): string {
  return nonEmpty(text.replace(/\/$/, ''));
}

export function variableName(text: string): string {
  expect(/^[A-Za-z_]\w*$/.test(text), "Give a variable's name, such as API_TOKEN.");
  return text;
}

export function tetherSeconds(text: string): number {
  const value = seconds(text);
  expect(value >= 1 && value <= 3600, 'A tether allows 1 to 3600 seconds of silence.');
  return value;
}

export function releaseIds(text: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, releaseId(text)])];
}

export function seconds(text: string): number {
  expect(/^\d{1,9}(\.\d+)?$/.test(text), 'Give a number of seconds, such as 30.');
  return Number(text);
}

export function revision(text: string): number {
  expect(/^\d{1,15}$/.test(text), 'A revision is a whole number, such as 12.');
  return Number(text);
}

export function releaseId(text: string): string {
  expect(/^[0-9a-f]{32}$/i.test(text), "A release's id is 32 hex digits.");
  return text.toLowerCase();
}

export function attachmentHash(text: string): string {
  expect(/^[0-9a-f]{64}$/i.test(text), "An attachment's hash is 64 hex digits.");
  return text.toLowerCase();
}

function expect(holds: boolean, rule: string): void {
  if (!holds) throw new InvalidArgumentError(rule);
}
