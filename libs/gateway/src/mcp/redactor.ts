import type { Json } from '@aegis/evidence';
import type { Message } from './messages.ts';

const MASK = '[redacted]';
/** Shorter pieces of a secret turn up in innocent text. */
const SHORTEST_PIECE = 12;

/** Takes a credential out of what a server says, in the spellings that an echo gives it. */
export class Redactor {
  private readonly spellings: string[];

  constructor(secret: string | undefined) {
    this.spellings = secret ? spellingsOf(secret) : [];
  }

  text(text: string): string {
    return this.spellings.reduce((rest, spelling) => rest.replaceAll(spelling, MASK), text);
  }

  /** The very same object, if it does not hold the credential. */
  message(message: Message): Message {
    if (this.spellings.length === 0) return message;
    return this.value(message as unknown as Json) as unknown as Message;
  }

  private value(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) {
      const items = value.map((item) => this.value(item));
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    const before = Object.entries(value);
    const after = before.map(([key, item]) => [this.text(key), this.value(item)] as const);
    const isSame = before.every(
      ([key, item], at) => after[at]?.[0] === key && after[at][1] === item,
    );
    return isSame ? value : Object.fromEntries(after);
  }
}

function spellingsOf(secret: string): string[] {
  const quoted = JSON.stringify(secret).slice(1, -1);
  const bytes = Buffer.from(secret);
  // A log is read by the line, and so a secret of several lines is met in pieces.
  const pieces = [...secret.split(/\r?\n/), ...[0, 1, 2].flatMap((skip) => inBase64(bytes, skip))];
  const spellings = new Set([
    secret,
    quoted,
    quoted.replaceAll('/', '\\/'),
    encodeURIComponent(secret),
    bytes.toString('hex'),
    ...pieces.filter((piece) => piece.length >= SHORTEST_PIECE),
  ]);
  return [...spellings].sort((a, b) => b.length - a.length);
}

/** Inside a longer text, only whole groups of three bytes have one spelling. */
function inBase64(bytes: Buffer, skip: number): string[] {
  const groups = bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3));
  return [groups.toString('base64'), groups.toString('base64url')];
}
