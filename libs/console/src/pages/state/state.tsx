import type { ControlsAnswer } from '@aegis/protocol';
import { useEffect, useState, type ReactNode } from 'react';
import type { Polled } from '../../data/use-polled.ts';
import { Field, onSubmit } from '../../parts/forms.tsx';
import { Empty, Loaded } from '../../parts/notices.tsx';
import { grouped } from '../../parts/text.tsx';
import { go, href, type Query } from '../../route.ts';
import { Documents } from './documents.tsx';
import { RevisionDiff } from './revision-diff.tsx';
import { RevisionList } from './revision-list.tsx';
import { Rollback } from './rollback.tsx';

const VIEWS = {
  change: 'What it changed',
  since: 'Changes since',
  documents: 'State then',
  rollback: 'Preview rollback',
};
/** A slider that is being dragged asks the cell nothing. */
const SETTLE_MS = 250;

export function State({
  controls,
  query,
}: {
  controls: Polled<ControlsAnswer>;
  query: Query;
}): ReactNode {
  return <Loaded from={controls}>{(known) => <Revisions {...known} asked={query} />}</Loaded>;
}

function Revisions({ revision: head, tags, asked }: ControlsAnswer & { asked: Query }): ReactNode {
  // With none chosen, the page stays at the revision that it opened on.
  const [opened] = useState(head);
  const revision = /^\d{1,15}$/.test(asked.revision ?? '') ? Number(asked.revision) : opened;
  const view =
    (Object.keys(VIEWS) as (keyof typeof VIEWS)[]).find((name) => name === asked.view) ?? 'change';
  const prefix = asked.prefix?.replace(/\/$/, '');
  const hrefOf = (to: number): string => href('state', { ...asked, revision: `${to}` });
  const jump = ({ revision: typed, ...rest }: Query): void => {
    const tagged = tags.find(({ name }) => name === typed)?.revision.toString();
    go('state', { ...rest, view, revision: tagged ?? typed });
  };
  const key = [revision, prefix].join();
  return (
    <>
      <div className="heading">
        <h1>State</h1>
        <span className="muted">
          Revision {grouped(revision)} of {grouped(Math.max(head, revision))}
        </span>
        {revision < head && <a href={hrefOf(head)}>Go to the latest</a>}
      </div>
      <Slider revision={revision} head={head} hrefOf={hrefOf} />
      <form key={href('', { ...asked, key })} className="filters" onSubmit={onSubmit(jump)}>
        <Field
          label="Revision or tag"
          name="revision"
          list="tags"
          title="A whole number, or a tag's name"
          pattern={['\\d+', ...tags.map(({ name }) => name.replaceAll('.', '\\.'))].join('|')}
          defaultValue={revision}
        />
        <datalist id="tags">
          {tags.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Field label="Under (aegis for the configuration)" name="prefix" defaultValue={prefix} />
        {view === 'rollback' && (
          <Field label="Undo only this agent's changes" name="agent" defaultValue={asked.agent} />
        )}
        <button>Show</button>
      </form>
      <div className="columns reversed">
        <section className="panel">
          <nav className="tabs" aria-label="Views">
            {Object.entries(VIEWS).map(([name, title]) => (
              <a
                key={name}
                href={href('state', { ...asked, revision: `${revision}`, view: name })}
                aria-current={name === view}
              >
                {title}
              </a>
            ))}
          </nav>
          {view === 'change' &&
            (revision === 0 ? (
              <Empty>Revision 0 is the cell as it was made.</Empty>
            ) : (
              <RevisionDiff key={key} from={revision - 1} to={revision} prefix={prefix} />
            ))}
          {view === 'since' && <Since key={key} revision={revision} head={head} prefix={prefix} />}
          {view === 'documents' && <Documents key={key} revision={revision} prefix={prefix} />}
          {view === 'rollback' && (
            <Rollback
              revision={revision}
              scope={{ agent: asked.agent, prefixes: prefix ? [prefix] : undefined }}
            />
          )}
        </section>
        <div className="side">
          <RevisionList revision={revision} head={head} tags={tags} hrefOf={hrefOf} />
        </div>
      </div>
    </>
  );
}

function Since({
  revision,
  head,
  prefix,
}: {
  revision: number;
  head: number;
  prefix?: string | undefined;
}): ReactNode {
  const [to] = useState(Math.max(head, revision));
  return (
    <>
      <p className="muted">Up to revision {grouped(to)}.</p>
      <RevisionDiff from={revision} to={to} prefix={prefix} />
    </>
  );
}

function Slider(props: {
  revision: number;
  head: number;
  hrefOf: (revision: number) => string;
}): ReactNode {
  const { revision, head, hrefOf } = props;
  const [dragged, setDragged] = useState<number>();
  const target = dragged === undefined ? undefined : hrefOf(dragged);
  useEffect(() => setDragged(undefined), [revision]);
  useEffect(() => {
    const timer = target && setTimeout(() => location.replace(target), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [target]);
  return (
    <div className="slider">
      <input
        type="range"
        aria-label="Revision"
        min={0}
        max={head}
        value={dragged ?? revision}
        onChange={({ target: input }) => setDragged(input.valueAsNumber)}
      />
      <output>{grouped(dragged ?? revision)}</output>
    </div>
  );
}
