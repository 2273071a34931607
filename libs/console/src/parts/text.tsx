import { formatFromNow, formatTime, visibleParts } from '@aegis/display';
import type { ReactNode } from 'react';

/** Past this, hidden characters are still spelt out, but no longer each an element. */
const MARKED_PARTS = 200;

/** Anything that an agent, a model or a person wrote. It is isolated, so it cannot reorder the words around it. */
export function Text({ of }: { of: string }): ReactNode {
  const parts = visibleParts(of);
  return (
    <bdi>
      {parts.slice(0, MARKED_PARTS).map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <mark key={index} title="A hidden character">
            {part}
          </mark>
        ),
      )}
      {parts.slice(MARKED_PARTS).join('')}
    </bdi>
  );
}

export function Reasons({ of }: { of: readonly string[] }): ReactNode {
  return of.map((reason, index) => (
    <div key={index}>
      <Text of={reason} />
    </div>
  ));
}

export function Ago({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={formatTime(at)}>
      {formatFromNow(at)}
    </time>
  );
}

export function ShortId({ of }: { of: string }): ReactNode {
  return <code title={of}>{of.slice(0, 8)}</code>;
}

export function grouped(count: number): string {
  return count.toLocaleString('en-US');
}
