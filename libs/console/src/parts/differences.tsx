import { policySource } from '@aegis/display';
import type { Json } from '@aegis/evidence';
import { POLICY_RESOURCE, type Difference } from '@aegis/protocol';
import { useMemo, type ReactNode } from 'react';
import { Paged } from './layout.tsx';
import { diffLines } from './line-diff.ts';
import { Text } from './text.tsx';

export const CHANGES_PER_PAGE = 10;
const LINES_PER_PAGE = 200;
const LINE_CLASSES = { ' ': '', '+': 'added', '-': 'removed', '…': 'muted' };

export function Differences({ of }: { of: readonly Difference[] }): ReactNode {
  return (
    <Paged items={of} size={CHANGES_PER_PAGE} noun="changes">
      {(page) => page.map((change) => <Diff key={change.resource} {...change} />)}
    </Paged>
  );
}

function Diff({ resource, before, after }: Difference): ReactNode {
  const lines = useMemo(
    () => diffLines(linesOf(resource, before), linesOf(resource, after)),
    [resource, before, after],
  );
  const isSame = lines.every(({ sign }) => sign === '…');
  const note = before === undefined ? 'created' : after === undefined ? 'deleted' : 'changed';
  return (
    <figure className="diff">
      <figcaption>
        <Text of={resource} /> <span className="muted">{isSame ? 'stays as it is' : note}</span>
      </figcaption>
      {!isSame && (
        <Paged items={lines} size={LINES_PER_PAGE} noun="lines">
          {(page) =>
            page.map(({ sign, text }, index) => (
              <div key={index} className={`line ${LINE_CLASSES[sign]}`}>
                <span>{sign}</span>
                <Text of={text} />
              </div>
            ))
          }
        </Paged>
      )}
    </figure>
  );
}

export function linesOf(resource: string, document: Json | undefined): string[] {
  if (document === undefined) return [];
  const source = resource === POLICY_RESOURCE ? policySource(document) : undefined;
  return (source ?? JSON.stringify(document, sortKeys, 2)).split('\n');
}

/** Or a document whose keys were only written in another order would look changed. */
function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

export function Code({ lines }: { lines: string[] }): ReactNode {
  return (
    <Paged items={lines} size={LINES_PER_PAGE} noun="lines">
      {(page) => (
        <div className="code">
          {page.map((line, index) => (
            <div key={index}>
              <Text of={line || ' '} />
            </div>
          ))}
        </div>
      )}
    </Paged>
  );
}
