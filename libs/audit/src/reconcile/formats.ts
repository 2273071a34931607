import { isObject } from '@aegis/evidence';
import type { FieldName, LogMap } from './map.ts';
import type { Deed } from './patterns.ts';
import { zonedTime } from './zoned-time.ts';

export type LogFormat = 'vault' | 'kubernetes' | 'jsonl';

/** One entry of a log. Several may be about one call. */
export interface Entry extends Deed {
  timeMs: number;
  /** When the entry was written, if that is later than the call's start. */
  writtenMs?: number;
  call: string | undefined;
  /** No more entries of this call will come. */
  isLast: boolean;
  /** The call is known to have had no effect. */
  failed: boolean;
  release: string | undefined;
}

export class UnreadableEntry extends Error {}

const ANONYMOUS = '(anonymous)';
/** Elsewhere a server may ignore `dryRun` and act: in `exec`, or in a delete that has a body. */
const DRY_RUN_VERBS = ['create', 'update', 'patch'];

/** Each throws `UnreadableEntry`. */
export const ENTRY_READERS: Record<LogFormat, (value: unknown, map: LogMap) => Entry> = {
  vault(value, { fields }) {
    const type = required(value, 'type');
    if (type !== 'request' && type !== 'response')
      throw new UnreadableEntry('type is neither request nor response');
    // The answer to a login shows the token that it gave, which is not who asked.
    const name = textAt(value, 'request.client_token') && textAt(value, 'auth.display_name');
    const role = name === 'approle' && textAt(value, 'auth.metadata.role_name');
    const release = textAt(value, ...(fields.release ?? []));
    return {
      timeMs: timeAt(value, 'time'),
      identity: role ? `${name}-${role}` : (name ?? ANONYMOUS),
      verb: required(value, 'request.operation'),
      object: (textAt(value, 'request.namespace.path') ?? '') + required(value, 'request.path'),
      call: textAt(value, 'request.id'),
      isLast: type === 'response',
      failed: textAt(value, 'error') !== undefined,
      release: release?.startsWith('hmac-sha256:') ? undefined : release,
    };
  },

  kubernetes(value, { fields }) {
    const stage = required(value, 'stage');
    const verb = required(value, 'verb');
    const [path, query] = required(value, 'requestURI').split('?');
    const [namespace = '_cluster', resource, group, name, subresource] = [
      'namespace',
      'resource',
      'apiGroup',
      'name',
      'subresource',
    ].map((part) => textAt(value, `objectRef.${part}`));
    const parts = [namespace, group ? `${resource}.${group}` : resource, name, subresource];
    const isDryRun =
      DRY_RUN_VERBS.includes(verb) &&
      resource &&
      !subresource &&
      new URLSearchParams(query).get('dryRun') === 'All';
    const timeMs = timeAt(value, 'requestReceivedTimestamp');
    return {
      timeMs,
      writtenMs: timeAt(value, 'stageTimestamp'),
      identity: textAt(value, 'user.username') ?? ANONYMOUS,
      verb: isDryRun ? 'dry-run' : verb,
      object: resource ? parts.filter(Boolean).join('/') : `_url${path}`,
      // A client can choose its own audit id, and give many calls the same.
      call: `${required(value, 'auditID')} ${required(value, 'requestReceivedTimestamp')}`,
      isLast: stage === 'ResponseComplete' || stage === 'Panic',
      // After a timeout or another fault of the server's, the change may still have been made.
      failed: textAt(value, 'responseStatus.code')?.startsWith('4') ?? false,
      release:
        textAt(value, ...(fields.release ?? [])) ??
        /\baegis-release\/(\w+)/.exec(textAt(value, 'userAgent') ?? '')?.[1],
    };
  },

  jsonl(value, map) {
    const places = (name: FieldName): string[] => map.fields[name] ?? [];
    const timeMs = timeAt(value, ...places('time'));
    const deed = {
      identity: required(value, ...places('identity')),
      verb: required(value, ...places('verb')),
      object: required(value, ...places('object')),
    };
    const call = textAt(value, ...places('call'));
    const status = textAt(value, ...places('status'));
    return {
      ...deed,
      timeMs,
      call: call && JSON.stringify([call, deed]),
      isLast: false,
      failed: status !== undefined && map.hasFailed(status),
      release: textAt(value, ...places('release')),
    };
  },
};

function timeAt(value: unknown, ...places: string[]): number {
  const { data, error } = zonedTime.safeParse(required(value, ...places));
  if (error) throw new UnreadableEntry(`${places.join(' or ')} ${error.issues[0]?.message}`);
  return data;
}

function required(value: unknown, ...places: string[]): string {
  const text = textAt(value, ...places);
  if (text === undefined) throw new UnreadableEntry(`it has no ${places.join(' or ')}`);
  return text;
}

/** The first of these places that holds text, a number or a bool, or a list that starts with one. */
function textAt(value: unknown, ...places: string[]): string | undefined {
  for (const place of places) {
    const found = valueAt(value, place);
    const item: unknown = Array.isArray(found) ? found[0] : found;
    if (item !== '' && ['string', 'number', 'boolean'].includes(typeof item)) return String(item);
  }
  return undefined;
}

/** The last key may have dots of its own, as annotations do. */
function valueAt(value: unknown, place: string): unknown {
  if (!isObject(value)) return undefined;
  if (Object.hasOwn(value, place)) return value[place];
  const dot = place.indexOf('.');
  const key = place.slice(0, dot);
  return dot > 0 && Object.hasOwn(value, key)
    ? valueAt(value[key], place.slice(dot + 1))
    : undefined;
}
