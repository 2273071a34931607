import { hash } from 'node:crypto';
import { callSubject, HEARTBEAT_SUBJECT, SUBMIT_SUBJECT } from '@aegis/protocol';
import type { Export, Import } from '@nats-io/jwt';
import { type Seeds, accountKey } from './seeds.ts';

export const SYSTEM_ACCOUNT = 'SYS';
export const LEDGER_ACCOUNT = 'LEDGER';
export const AGENTS_ACCOUNT = 'AGENTS';

export const STREAM = 'LEDGER';
export const ledgerSubject = (writer: string): string => `aegis.ledger.${writer}`;

/** A subject on which one account answers requests from another. */
interface Route {
  server: string;
  client: string;
  subject: string;
  /** What the client calls it, where that differs. */
  localSubject?: string;
  /** The wider subject that the server exports, where the client imports only a part. */
  exported?: string;
  /** One request draws many replies. */
  streamed?: boolean;
}

/** What agents can reach. */
const AGENT_ROUTES: readonly Route[] = [
  { server: 'capture', client: AGENTS_ACCOUNT, subject: SUBMIT_SUBJECT },
  { server: 'tether', client: AGENTS_ACCOUNT, subject: HEARTBEAT_SUBJECT },
];

// How long the server keeps a way back open for a reply: twice the longest poll.
const RESPONSE_THRESHOLD_NS = 60e9;

/** All that crosses an account's boundary. */
export function boundaryOf(
  account: string,
  services: readonly string[],
  seeds: Seeds,
): { exports: Export[]; imports: Import[] } {
  const accounts = [LEDGER_ACCOUNT, AGENTS_ACCOUNT, ...services];
  const routes = [
    ...AGENT_ROUTES,
    ...services.flatMap((name) => [...callRoutes(name), ...ledgerRoutes(name, seeds)]),
  ].filter(
    ({ server, client }) =>
      server !== client && accounts.includes(server) && accounts.includes(client),
  );
  const served = routes.filter(({ server }) => server === account);
  // A subject that several clients import is exported once.
  const exports = new Map(served.map(toExport).map((exported) => [exported.subject, exported]));
  const imports = routes
    .filter(({ client }) => client === account)
    .map((route) => toImport(route, accountKey(seeds, route.server).publicKey));
  return { exports: [...exports.values()], imports };
}

/** Capture may call any service, and the watchdog may ask each how it is. */
function callRoutes(server: string): Route[] {
  const exported = callSubject(server, '*');
  return [
    { server, client: 'capture', subject: exported },
    { server, client: 'tether', subject: callSubject(server, 'health'), exported },
  ];
}

/** A service may append to its own subject, read the stream, and run two consumers of its own. */
function ledgerRoutes(service: string, seeds: Seeds): Route[] {
  const ends = { server: LEDGER_ACCOUNT, client: service };
  // A push consumer may deliver to any subject in the ledger's account, another consumer's reset
  // and pull subjects included. So on the server a consumer's name ends in its owner's secret.
  const secret = `-${hash('sha256', accountKey(seeds, service).seed).slice(0, 16)}`;
  const api = (call: string, suffix = ''): Route => ({
    ...ends,
    subject: `$JS.API.${call}${suffix}`,
    localSubject: `ledger.api.${call}`,
  });
  return [
    { ...ends, subject: ledgerSubject(service) },
    api(`STREAM.INFO.${STREAM}`),
    api(`STREAM.MSG.GET.${STREAM}`),
    ...[`${service}-a`, `${service}-b`].flatMap((consumer) => [
      api(`CONSUMER.CREATE.${STREAM}.${consumer}`, secret),
      api(`CONSUMER.DELETE.${STREAM}.${consumer}`, secret),
      { ...api(`CONSUMER.MSG.NEXT.${STREAM}.${consumer}`, secret), streamed: true },
    ]),
  ];
}

function toExport({ subject, exported = subject, streamed }: Route): Export {
  return {
    name: exported,
    subject: exported,
    type: 'service',
    response_type: streamed ? 'Stream' : 'Singleton',
    response_threshold: RESPONSE_THRESHOLD_NS,
  };
}

function toImport({ subject, localSubject }: Route, account: string): Import {
  return { name: subject, subject, type: 'service', account, local_subject: localSubject };
}
