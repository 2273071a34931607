import { Refusal } from './refusal.ts';

/** Formats that their issuers made recognisable. Every repeat is bounded, so a scan is linear. */
const FORMATS: Record<string, RegExp> = {
  'a private key': /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY/,
  'an AEGIS token': /\baegis_[0-9a-f]{32}_[0-9a-f]{64}/,
  'an AWS access key': /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  'a GitHub token': /\b(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{22})/,
  'a GitLab token': /\bglpat-[\w-]{20}/,
  'a Slack token': /\bxox[abeprs]-\d[\w-]{9}|hooks\.slack\.com\/services\/T\w{6,20}\/B/,
  'a Stripe key': /\b[rs]k_(?:live|test)_[A-Za-z0-9]{16}/,
  'a Vault token': /\bhv[bsr]\.[\w-]{24}/,
  'a Google API key': /\bAIza[\w-]{35}/,
  'a model API key': /\bsk-(?:(?:ant|proj|svcacct)-[\w-]{24}|[A-Za-z0-9]{32})/,
  'an npm or Hugging Face token': /\b(?:npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{34})/,
  'a NATS seed': /\bS[AOU][A-Z2-7]{56}\b/,
  'a JSON Web Token': /(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,16384}\.[\w-]{16}/,
  'a URL with a password': /:\/\/[^\s/:@]{0,128}:(?![$*<{%])[^\s/@]{3,256}@[\w[]/,
  'an Authorization value': /\b(?:Bearer|Basic) (?=[A-Za-z._~+/-]{0,64}\d)[\w.~+/-]{24}/,
};
const ANY_FORMAT = new RegExp(
  Object.values(FORMATS)
    .map(({ source }) => source)
    .join('|'),
);
const SHORTEST_MATCH = 8;

const SECRET_FIELD =
  /(?:^|[_.-])(?:password|passwd|passphrase|client[_-]?secret|api[_-]?key|private[_-]?key|secret[_-]?(?:access[_-]?)?key|(?:access|refresh|auth)[_-]?token)$/i;
/** `${VAR}`, `<redacted>`, `***`, `vault:path` and the like stand for a secret and are none. */
const PLACEHOLDER = /^(?:[$<*[{]|[\w+-]{2,20}:|redacted$)/i;
/** `NAME=value`, `name: value` or `"name": "value"`, inside a text. */
const ASSIGNMENT = /([\w.-]{1,64})["']? {0,4}[:=] {0,4}["']?(?=([^\s"']{6,32}))/g;

/** Refuses a request that holds a recognisable secret, which could never be taken out of the ledger. */
export function refuseSecrets(request: object): void {
  const found = findSecret(request, '');
  if (!found) return;
  throw new Refusal(
    'secret_in_request',
    `the request holds a secret (${found.what}, at ${found.path.join('.').slice(0, 200).toWellFormed()}), and the ledger is permanent; store it with \`aegis secret put\` and ask for it as a credential`,
  );
}

/**
 * For what a model, a tool or a lens says, which cannot be refused and asked for again: a copy in which
 * each text that holds a recognisable secret is replaced whole, since a format shows only where one starts.
 * @param known Secrets of no particular format.
 */
export function withoutSecrets<Value>(value: Value, known: readonly string[] = []): Value {
  return JSON.parse(JSON.stringify(value), (_, each: unknown) => {
    const what = typeof each === 'string' && secretInProse(each, known);
    return what ? `[withheld: it held ${what}]` : each;
  }) as Value;
}

function secretInProse(text: string, known: readonly string[]): string | undefined {
  if (known.some((secret) => secret.length >= SHORTEST_MATCH && text.includes(secret)))
    return 'a configured key';
  const assigns = [...text.matchAll(ASSIGNMENT)].some(([, field = '', value = '']) =>
    isSecretField(field, value),
  );
  return formatOf(text) ?? (assigns ? 'a field named like a secret' : undefined);
}

function findSecret(value: unknown, field: string): { what: string; path: string[] } | undefined {
  if (typeof value === 'string') {
    const what =
      formatOf(value) ?? (isSecretField(field, value) ? 'a field named like one' : undefined);
    return what === undefined ? undefined : { what, path: [] };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  for (const key of Object.keys(value)) {
    const inKey = formatOf(key);
    if (inKey !== undefined) return { what: inKey, path: ['(a key)'] };
    const found = findSecret((value as Record<string, unknown>)[key], key);
    if (found) return { what: found.what, path: [key, ...found.path] };
  }
  return undefined;
}

function formatOf(text: string): string | undefined {
  if (text.length < SHORTEST_MATCH || !ANY_FORMAT.test(text)) return undefined;
  return Object.entries(FORMATS).find(([, format]) => format.test(text))?.[0];
}

function isSecretField(field: string, value: string): boolean {
  return (
    value.length >= 6 &&
    SECRET_FIELD.test(field.replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')) &&
    !PLACEHOLDER.test(value)
  );
}
