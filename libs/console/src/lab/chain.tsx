import { visible } from '@aegis/display';
import { EvidenceError } from '@aegis/evidence';
import { useState, type ReactNode } from 'react';
import { Badge } from '../parts/badge.tsx';
import { Paged, Panel } from '../parts/layout.tsx';
import { forEditing, type Specimen } from './specimen.ts';
import type { Finding } from './verdict.tsx';

const EVENTS_PER_PAGE = 10;
const TALLEST_ROWS = 22;

interface ChainProps {
  specimen: Specimen;
  original: Specimen | undefined;
  finding: Finding | undefined;
  onEdit: (specimen: Specimen) => void;
}

export function Chain({ specimen, original, finding, onEdit }: ChainProps): ReactNode {
  const { head, events } = specimen;
  const fault = finding instanceof EvidenceError ? finding : undefined;
  const faultAt = fault?.seqNumber;
  const setEvents = (edited: string[]): void => onEdit({ head, events: edited });
  // The page of the last fault stays while its event is being mended.
  const [shownAt, setShownAt] = useState(1);
  if (faultAt !== undefined && faultAt !== shownAt) setShownAt(faultAt);
  return (
    <div className="stack">
      <Paged
        key={shownAt}
        items={events}
        size={EVENTS_PER_PAGE}
        noun="events"
        startAt={shownAt - 1}
      >
        {(page, first) =>
          page.map((text, offset) => {
            const index = first + offset;
            return (
              <Part
                key={index}
                title={`Event ${index + 1}`}
                text={text}
                isEdited={text !== original?.events[index]}
                fault={faultAt === index + 1 ? fault : undefined}
                onEdit={(edited) => setEvents(events.with(index, edited))}
              >
                <button className="quiet" onClick={() => setEvents(events.toSpliced(index, 1))}>
                  Remove
                </button>
              </Part>
            );
          })
        }
      </Paged>
      <Part
        title="Certificate and signature"
        text={head}
        isEdited={head !== original?.head}
        fault={faultAt === undefined ? fault : undefined}
        onEdit={(edited) => onEdit({ head: edited, events })}
      />
    </div>
  );
}

interface PartProps {
  title: string;
  text: string;
  isEdited: boolean;
  fault: EvidenceError | undefined;
  onEdit: (text: string) => void;
  children?: ReactNode;
}

function Part({ title, text, isEdited, fault, onEdit, children }: PartProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  // Within JSON's strings, a hidden character and its spelling mean the same.
  const shown = text === typed ? text : forEditing(text).split(/\r?\n/).map(visible).join('\n');
  return (
    <div className={fault && 'at-fault'}>
      <Panel
        title={
          <>
            {title} {isEdited && <Badge of="edited" tone="warn" />}{' '}
            {fault && <Badge of={`fails the ${fault.check} check`} tone="bad" />}
          </>
        }
        aside={children}
      >
        <textarea
          aria-label={title}
          spellCheck={false}
          rows={Math.min(TALLEST_ROWS, shown.split('\n').length)}
          value={shown}
          onChange={({ target: { value } }) => {
            setTyped(value);
            onEdit(value);
          }}
        />
      </Panel>
    </div>
  );
}
