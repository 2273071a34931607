import { canonicalJson, eventHash, sha256, type Bundle, type Json } from '@aegis/evidence';
import { asDocument, asLines, makeBundle, OTHER_KEY, resign } from './bundles.ts';

type Expected =
  | { valid: true; events: number; withheld: number }
  /** Without `seq_number`, the format leaves it open. */
  | { valid: false; check: string; seq_number?: number | null };

export interface Vector {
  file: string;
  content: string | Buffer;
  expected: Expected;
}

const ZEROS = '0'.repeat(64);
const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const at = (second: number) => `2027-01-02T07:00:0${second}.250Z`;
const valid = (events = 3, withheld = 0): Expected => ({ valid: true, events, withheld });
const fails = (check: string, seq_number: number | null = null): Expected => ({
  valid: false,
  check,
  seq_number,
});
const nested = (depth: number): Json => (depth === 0 ? 0 : [nested(depth - 1)]);
const of = (...payloads: Json[]) =>
  makeBundle(
    payloads.map((payload, index) => ({ type: 'tool.called', timestamp: at(index), payload })),
  );
const plain = () => of({ step: 1 }, { step: 2, tool: 'search' }, { step: 3 });

/** The files of spec/vectors/bundles. What is expected of each is stated here, not computed. */
export function bundleVectors(): Vector[] {
  return [...accepted(), ...badStructure(), ...badChains(), ...badCertificates()];
}

function accepted(): Vector[] {
  const sorted = JSON.parse(canonicalJson(plain()));
  const { events, ...head } = plain();
  const unusual = {
    '\u{1F600}': 1,
    '\uFB33': 2,
    '10': 'a\u0000\n"\\/\u007F\u2028é',
    '9': [],
    '': {},
  };
  const numbers = [
    0, -1, 0.1, 1e-7, 1e-6, 1e20, 1e21, 5e-324, 1.7976931348623157e308, 9007199254740991,
  ];
  return [
    ...both('plain', plain(), valid()),
    ...both(
      'withheld',
      changed((b) => delete b.events[1]!.payload),
      valid(3, 1),
    ),
    ...both(
      'all-withheld',
      changed((b) => b.events.forEach((event) => delete event.payload)),
      valid(3, 3),
    ),
    ...both(
      'payload-kinds',
      of(null, unusual, numbers, 'text', false, JSON.parse('{"__proto__":1,"toJSON":2}')),
      valid(6),
    ),
    ...both('deepest', of(nested(127)), valid(1)),
    ...both(
      'equal-times',
      makeBundle(['', 'outil.appelé', '"'].map((type) => ({ type, timestamp: at(0), payload: 1 }))),
      valid(),
    ),
    ...both(
      'extra-certificate-fields',
      changed((b) => (b.certificate.range = { from: 1, share: 0.5 }), resign),
      valid(),
    ),
    ...edited(
      'bom-crlf-blank-lines',
      (text) => `\uFEFF\n${text}`.replaceAll('\n', '\r\n \r\n'),
      valid(),
    ),
    ...edited('no-final-newline', (text) => text.trimEnd(), valid()),
    ...edited(
      'respelt',
      (text) =>
        text
          .replace('"step":2', '"\\u0073tep" : 0.2E1')
          .replace('"seq_number":2', '"seq_number":2.0'),
      valid(),
    ),
    { file: 'pretty.json', content: asDocument(plain(), 2), expected: valid() },
    { file: 'pretty.jsonl', content: asLines(plain(), 2), expected: valid() },
    { file: 'sorted-keys.json', content: asDocument(sorted), expected: valid() },
    { file: 'events-first.json', content: asDocument({ events, ...head }), expected: valid() },
  ];
}

function badStructure(): Vector[] {
  const inHead = fails('structure');
  const inEvent = fails('structure', 2);
  const notJson: Expected = { valid: false, check: 'structure' };
  const step = (spelling: string) => (text: string) => text.replace('"step":2', spelling);
  const latin1 = (text: string) => Buffer.from(text.replace('search', 'é'), 'latin1');
  const [document, lines] = [asDocument(plain()), asLines(plain())];
  return [
    ...both(
      'other-format',
      changed((b) => Object.assign(b, { format: 'aegis-bundle/2' })),
      inHead,
    ),
    ...both(
      'unknown-field',
      changed((b) => Object.assign(b, { public_key: ZEROS })),
      inHead,
    ),
    ...both(
      'unknown-chain-field',
      changed((b) => Object.assign(b.chain, { note: 1 })),
      inHead,
    ),
    ...both(
      'no-issued-at',
      changed((b) => Reflect.deleteProperty(b.certificate, 'issued_at'), resign),
      inHead,
    ),
    ...both(
      'unpadded-signature',
      changed((b) => (b.signature = b.signature.slice(0, -2))),
      inHead,
    ),
    ...both(
      'head-and-event-faults',
      changed((b) => Object.assign(b, { note: (b.events[0]!.payload = 0) })),
      inHead,
    ),
    ...edited('duplicate-head-key', (text) => text.replace('{', '{"signature":"",'), inHead),
    ...both(
      'unknown-event-field',
      changed((b) => Object.assign(b.events[1]!, { note: 1 })),
      inEvent,
    ),
    ...both(
      'seq-number-as-text',
      changed((b) => Object.assign(b.events[1]!, { seq_number: '2' })),
      inEvent,
    ),
    ...both(
      'seq-number-true',
      changed((b) => Object.assign(b.events[0]!, { seq_number: true })),
      fails('structure', 1),
    ),
    ...both(
      'uppercase-hash',
      changed(({ events: [, e] }) => (e!.event_hash = e!.event_hash.toUpperCase())),
      inEvent,
    ),
    ...both(
      'impossible-date',
      changed((b) => (b.events[1]!.timestamp = '2027-02-29T00:00:00.000Z'), rechain),
      inEvent,
    ),
    ...both(
      'time-without-milliseconds',
      changed((b) => (b.events[1]!.timestamp = '2027-01-02T07:00:01Z'), rechain),
      inEvent,
    ),
    ...both(
      'event-not-an-object',
      changed((b) => Object.assign(b.events, { 1: null })),
      inEvent,
    ),
    ...both('too-deep', of(1, nested(128)), inEvent),
    ...edited('duplicate-key', step('"step":9,"step":2'), inEvent),
    ...edited('duplicate-escaped-key', step('"\\u0073tep":9,"step":2'), inEvent),
    ...edited('lone-surrogate', step('"step":"\\ud800"'), inEvent),
    ...edited('unsafe-integer', step('"step":9007199254740992'), inEvent),
    ...edited('number-overflow', step('"step":1e999'), inEvent),
    { file: 'nan.jsonl', content: step('"step":NaN')(lines), expected: inEvent },
    { file: 'not-utf8.jsonl', content: latin1(lines), expected: inEvent },
    { file: 'not-utf8.json', content: latin1(document), expected: notJson },
    {
      file: 'two-events-on-a-line.jsonl',
      content: lines.replace('\n{"seq_number":3', '{"seq_number":3'),
      expected: inEvent,
    },
    { file: 'event-on-the-head-line.jsonl', content: lines.replace('\n', ''), expected: inHead },
    { file: 'cut-short.jsonl', content: lines.slice(0, -20), expected: fails('structure', 3) },
    { file: 'cut-short.json', content: document.slice(0, -20), expected: notJson },
    { file: 'trailing-comma.json', content: document.replace('}]}', '},]}'), expected: notJson },
    { file: 'text-after-the-document.json', content: `${document}{}\n`, expected: inHead },
    {
      file: 'duplicate-events.json',
      content: document.replace('"events":', '"events":[],"events":'),
      expected: inHead,
    },
    {
      file: 'events-not-a-list.json',
      content: asDocument({ ...plain(), events: {} }),
      expected: inHead,
    },
    { file: 'empty-file.json', content: '', expected: inHead },
  ];
}

function badChains(): Vector[] {
  return [
    ...both(
      'other-agent',
      changed((b) => (b.chain.agent_id = 'other')),
      fails('chain', 1),
    ),
    ...both(
      'first-dropped',
      changed((b) => b.events.shift()),
      fails('chain', 1),
    ),
    ...both(
      'middle-dropped',
      changed((b) => b.events.splice(1, 1)),
      fails('chain', 2),
    ),
    ...both(
      'reordered',
      changed((b) => b.events.push(...b.events.splice(1, 1))),
      fails('chain', 2),
    ),
    ...both(
      'repeated',
      changed((b) => b.events.push(b.events[2]!)),
      fails('chain', 4),
    ),
    ...both(
      'payload-changed',
      changed((b) => (b.events[1]!.payload = { step: 9 })),
      fails('chain', 2),
    ),
    ...both(
      'payload-nulled',
      changed((b) => (b.events[1]!.payload = null)),
      fails('chain', 2),
    ),
    ...both(
      'type-changed',
      changed((b) => (b.events[2]!.event_type = 'other')),
      fails('chain', 3),
    ),
    ...both(
      'link-broken',
      changed((b) => (b.events[1]!.prev_hash = ZEROS)),
      fails('chain', 2),
    ),
    ...both(
      'time-falls',
      changed((b) => (b.events[2]!.timestamp = at(0)), rechain),
      fails('chain', 3),
    ),
    ...both('no-events', of(), fails('chain')),
  ];
}

function badCertificates(): Vector[] {
  const signedWith = (fields: object) =>
    changed((b) => Object.assign(b.certificate, fields), resign);
  return [
    ...both(
      'tail-cut',
      changed((b) => b.events.pop()),
      fails('certificate'),
    ),
    ...both(
      'all-cut',
      changed((b) => (b.events = [])),
      fails('certificate'),
    ),
    ...both('certifies-other-agent', signedWith({ agent_id: 'other' }), fails('certificate')),
    ...both('certifies-other-chain', signedWith({ chain_id: 'other' }), fails('certificate')),
    ...both('certifies-other-genesis', signedWith({ genesis_hash: ZEROS }), fails('certificate')),
    ...both('certifies-other-head', signedWith({ head_hash: ZEROS }), fails('certificate')),
    ...both('certifies-other-count', signedWith({ event_count: 4 }), fails('certificate')),
    ...both('other-key', resign(plain(), OTHER_KEY), fails('signature')),
    ...both(
      'unsigned-certificate-field',
      changed((b) => (b.certificate.note = 1)),
      fails('signature'),
    ),
    ...both(
      'signature-scalar-too-large',
      changed((b) => (b.signature = withLargeScalar(b.signature))),
      fails('signature'),
    ),
  ];
}

function both(
  name: string,
  bundle: Bundle,
  expected: Expected,
  edit = (text: string) => text,
): Vector[] {
  return [
    { file: `${name}.json`, content: edit(asDocument(bundle)), expected },
    { file: `${name}.jsonl`, content: edit(asLines(bundle)), expected },
  ];
}

function edited(name: string, edit: (text: string) => string, expected: Expected): Vector[] {
  return both(name, plain(), expected, edit);
}

function changed(change: (bundle: Bundle) => unknown, mend = (bundle: Bundle) => bundle): Bundle {
  const bundle = plain();
  change(bundle);
  return mend(bundle);
}

/** Makes every hash and the signature good again, so that only the change itself is at fault. */
function rechain(bundle: Bundle): Bundle {
  let head = bundle.certificate.genesis_hash;
  for (const event of bundle.events) {
    event.prev_hash = head;
    event.payload_hash = sha256(canonicalJson(event.payload));
    event.event_hash = head = eventHash(
      event.seq_number,
      event.event_type,
      event.timestamp,
      event.payload_hash,
      head,
    );
  }
  bundle.certificate.head_hash = head;
  return resign(bundle);
}

function withLargeScalar(signature: string): string {
  const bytes = Buffer.from(signature, 'base64');
  const scalar = BigInt(`0x${bytes.subarray(32).reverse().toString('hex')}`) + GROUP_ORDER;
  Buffer.from(scalar.toString(16).padStart(64, '0'), 'hex').reverse().copy(bytes, 32);
  return bytes.toString('base64');
}
