import { createServer, type Server } from 'node:http';
import { Metrics } from '@aegis/ledger';
import type { Witness } from './witness.ts';

const TEXT = 'text/plain; charset=utf-8';

type Reply = [status: number, type: string, body: string];

/** Serves health, metrics, the cosigned checkpoint and the verifier key. Nothing of the ledger's content. */
export function witnessServer(witness: Witness, verifierKey: string): Server {
  const { registry } = metricsOf(witness);
  const route = async (path = ''): Promise<Reply> => {
    const { note } = witness.cosigner;
    if (path === '/metrics') return [200, registry.contentType, await registry.metrics()];
    if (path === '/key') return [200, TEXT, `${verifierKey}\n`];
    if (path === '/checkpoint')
      return note === undefined ? [404, TEXT, 'nothing is cosigned yet\n'] : [200, TEXT, note];
    if (path !== '/healthz' && path !== '/readyz') return [404, TEXT, 'no such path\n'];
    const health = witness.health();
    const status = health.ready || path === '/healthz' ? 200 : 503;
    return [status, 'application/json', JSON.stringify(health)];
  };
  return createServer((request, response) => {
    void route(request.url?.split('?')[0]).then(([status, type, body]) =>
      response.writeHead(status, { 'content-type': type }).end(body),
    );
  });
}

function metricsOf(witness: Witness): Metrics {
  const { copy, cosigner } = witness;
  const metrics = new Metrics();
  // A cell's services count these, and a witness would only ever show zeros.
  metrics.registry.clear();
  metrics.collectProcessMetrics();
  const gauge = (name: string, help: string, read: () => number | boolean): void =>
    metrics.gauge(`aegis_witness_${name}`, help, () => Number(read()));
  gauge('alarm', '1 after a fork or a cut.', () => witness.health().state === 'alarm');
  gauge('in_contact', '1 while it follows the cell.', () => witness.health().ready);
  gauge('messages', 'Messages in the copy.', () => copy.committed.messages);
  gauge('invalid_messages', 'Of those, the invalid.', () => copy.committed.invalid_messages);
  gauge('restores', 'Restores that the cell has recorded.', () => copy.committed.restores);
  gauge('cosigned_messages', 'The size of the last cosigned checkpoint.', () => cosigner.size);
  gauge('last_message_timestamp_seconds', 'When the copy last grew.', () => {
    const { last_message_at } = copy.committed;
    return last_message_at === undefined ? 0 : Date.parse(last_message_at) / 1000;
  });
  gauge(
    'failing_peers',
    'Peers that did not cosign when last asked.',
    () => cosigner.peers.filter(({ problem }) => problem !== undefined).length,
  );
  return metrics;
}
