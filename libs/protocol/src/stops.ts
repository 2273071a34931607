import { requestHash } from '@aegis/evidence';
import { authenticate } from './authenticate.ts';
import type { Cell } from './cell.ts';
import type { StopOrder } from './events.ts';
import { parseRequest } from './parse.ts';
import { Refusal } from './refusal.ts';
import type { Holding } from './release.ts';
import type { StopRequest } from './requests.ts';
import { maySend, whyNotSender } from './roles.ts';
import { inScope } from './scope.ts';

/** A freeze or a revocation. It needs one operator, and passes no lens. */
export interface Stop {
  id: string;
  by: string;
  request: StopRequest;
  order: StopOrder;
}

/** @throws Refusal */
export function stopOf(order: StopOrder): Stop {
  const request = parseRequest(order.text);
  if (request.kind !== 'freeze' && request.kind !== 'revoke') {
    throw new Refusal('malformed', 'expected one request of kind freeze or revoke');
  }
  return { id: stopId(order), by: order.agent, request, order };
}

export function stopId({ text }: StopOrder): string {
  return requestHash(text).slice(0, 32);
}

/**
 * The stop in an order, if an operator signed it.
 * @throws Refusal
 */
export function authenticStop(cell: Cell, order: StopOrder, signedFor = cell.id): Stop {
  const sender = authenticate(
    cell,
    { ...order, cell: signedFor },
    [requestHash(order.text)],
    order.received_ms,
  );
  if (!maySend(sender, 'freeze'))
    throw new Refusal(
      'forbidden',
      sender.kind === 'operator'
        ? whyNotSender(sender, 'freeze')
        : 'only an operator may freeze or revoke',
    );
  return stopOf(order);
}

export function endsLease({ request }: Stop, release: string, holding: Holding): boolean {
  if (request.kind === 'freeze')
    return request.end_leases === true && inScope(request.scope, holding.agent, holding.resource);
  const { type, id } = request.target;
  if (type === 'lease') return id === release;
  return id === (type === 'tether' || type === 'key' ? holding[type] : holding.agent);
}

export function describeStop({ request, by }: Stop): string {
  const what = request.kind === 'freeze' ? 'frozen' : `its ${request.target.type} was revoked`;
  return `${request.kind === 'revoke' && request.target.type === 'lease' ? 'revoked' : what} by ${by}${request.reason ? `: ${request.reason}` : ''}`;
}
