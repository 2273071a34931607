import { useState, type ReactNode } from 'react';
import { grouped } from './text.tsx';

export function Panel({
  title,
  aside,
  children,
}: {
  title: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="panel">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Labels with their values. A label without one is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([label, value]) =>
          (!!value || value === 0) && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A heading that ends in `?` names a column that a phone leaves out. */
export function Table({
  headings,
  className = '',
  children,
}: {
  headings: string[];
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="scroll">
      <table className={className}>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th key={heading} className={heading.endsWith('?') ? 'wide' : undefined}>
                {heading.replace('?', '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** One page of a list at a time, so that no list decides how large the document is. */
export function Paged<Item>({
  items,
  size,
  noun,
  startAt = 0,
  children,
}: {
  items: readonly Item[];
  size: number;
  noun: string;
  /** The index of an item to begin with. */
  startAt?: number;
  children: (page: Item[], first: number) => ReactNode;
}): ReactNode {
  const [wanted, setPage] = useState(Math.floor(startAt / size));
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, last);
  const [first, end] = [page * size, Math.min(items.length, (page + 1) * size)];
  return (
    <>
      {children(items.slice(first, end), first)}
      {last > 0 && (
        <div className="pager">
          <span>
            {grouped(first + 1)}–{grouped(end)} of {grouped(items.length)} {noun}
          </span>
          <button type="button" disabled={page === 0} onClick={() => setPage(page - 1)}>
            Previous
          </button>
          <button type="button" disabled={page === last} onClick={() => setPage(page + 1)}>
            Next
          </button>
        </div>
      )}
    </>
  );
}

/** Draws, and so loads, its content only while it is open. */
export function Fold({
  title,
  isOpen: startsOpen = false,
  children,
}: {
  title: ReactNode;
  isOpen?: boolean;
  children: ReactNode;
}): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  );
}
