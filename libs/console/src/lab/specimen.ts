import {
  asStructure,
  BUNDLE_DEPTH,
  BundleBuilder,
  BundleChecker,
  EvidenceError,
  generateSigningKey,
  isObject,
  parseStrictJson,
  publicKeyToPem,
  randomHex,
  strictSpelling,
  atEvent,
  type Anchor,
  type BundleEvent,
  type BundleHead,
  type CheckedBundle,
  type Json,
} from '@aegis/evidence';

/** A bundle as editable text, which need not be valid: its head, and each event. */
export interface Specimen {
  head: string;
  events: string[];
}

const SAMPLE: [type: string, payload: Json][] = [
  ['tool.called', { tool: 'lookup_order', order: 'A-1042' }],
  ['decision.made', { action: 'refund', amount: 40, currency: 'EUR' }],
  ['action.reported', { status: 'done' }],
];

/** Three events, signed by a key that is thrown away at once. */
export function buildSample(): { specimen: Specimen; publicKeyPem: string } {
  const key = generateSigningKey();
  const time = (secondsAgo: number): string =>
    new Date(Date.now() - secondsAgo * 1e3).toISOString();
  const builder = new BundleBuilder({
    chain_id: randomHex(16),
    agent_id: 'demo',
    created_at: time(SAMPLE.length),
  });
  const events = SAMPLE.map(([type, payload], index) =>
    builder.append({ type, payload, timestamp: time(SAMPLE.length - index) }),
  );
  const head = JSON.stringify(builder.certify(key, time(0)));
  return { specimen: { head, events }, publicKeyPem: publicKeyToPem(key.publicKey) };
}

/**
 * Reads either layout: one document, or the head and then the events.
 * @throws EvidenceError
 */
export function readSpecimen(text: string): Specimen {
  const [first = '', ...following] = splitValues(text);
  const value = asStructure('bad JSON in the bundle', () =>
    parseStrictJson(first, BUNDLE_DEPTH + 2),
  );
  if (!isObject(value) || !Array.isArray(value.events)) return { head: first, events: following };
  if (following.length > 0) throw new EvidenceError('structure', 'something follows the bundle');
  const { events, ...head } = value;
  return { head: spell(head), events: events.map(spell) };
}

export function verifySpecimen(
  { head, events }: Specimen,
  anchor: Anchor,
): CheckedBundle | EvidenceError {
  try {
    const checker = new BundleChecker(
      asStructure("bad JSON in the bundle's head", () => parse(head)),
    );
    events.forEach((event, index) => checker.add(parseEvent(event, index)));
    return checker.finish(anchor);
  } catch (error) {
    if (error instanceof EvidenceError) return error;
    throw error;
  }
}

/** What a forger would do after an edit: every hash is right again, and the certificate is not. */
export function rehash({ head, events }: Specimen): Specimen {
  const builder = new BundleBuilder(new BundleChecker(parse(head)).bundle.chain);
  const rebuilt = events.map((text, index) => {
    const { event_type, timestamp, payload } = parseEvent(text, index) as BundleEvent;
    if (payload === undefined)
      throw new EvidenceError('structure', `event ${index + 1} has no payload to hash`);
    return builder.append({ type: event_type, timestamp, payload });
  });
  return { head, events: rebuilt };
}

/** And next: the certificate fits the chain again, and its signature does not. */
export function recertify({ head, events }: Specimen): Specimen {
  const bundle = parse(head) as unknown as BundleHead;
  const last = parse(events.at(-1) ?? '{}') as Partial<BundleEvent>;
  const head_hash = last.event_hash ?? bundle.certificate.genesis_hash;
  const certificate = { ...bundle.certificate, event_count: events.length, head_hash };
  return { head: spell({ ...bundle, certificate }), events };
}

/** As `.jsonl`, with every part as it was edited. */
export function specimenText({ head, events }: Specimen): string {
  return [head, ...events].map((part) => `${part.trim().replace(/\r?\n\s*/g, ' ')}\n`).join('');
}

/** Spread over lines, unless it is not strict JSON: then as it stands, so that its fault stays in it. */
export function forEditing(part: string): string {
  try {
    return strictSpelling(JSON.stringify(parse(part), null, 2));
  } catch {
    return part;
  }
}

function parse(part: string): Json {
  return parseStrictJson(part, BUNDLE_DEPTH);
}

function parseEvent(text: string, index: number): Json {
  try {
    return parse(text);
  } catch (error) {
    throw atEvent(index + 1, error);
  }
}

function spell(value: unknown): string {
  return strictSpelling(JSON.stringify(value));
}

/** Cuts at each line end that lies outside all brackets, so that pretty-printing makes no difference. */
function splitValues(text: string): string[] {
  const values: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|[[\]{}\n]/g)) {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    else if (token === '\n' && depth <= 0) values.push(text.slice(start, (start = index + 1)));
  }
  return [...values, text.slice(start)].filter((value) => /[^ \t\r\n]/.test(value));
}
