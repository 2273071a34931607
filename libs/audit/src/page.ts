import {
  describeResult,
  START_LABELS,
  type AuditReport,
  type Observed,
} from '@aegis/verifier/export';
import { html, type Markup } from './markup.ts';
import { PAGE_STYLE } from './page-style.ts';

export interface Provenance {
  /** Of the signed JSON file, which is what findings are filed against. */
  sha256: string;
  publicKey: string;
}

/** The report as one page that needs nothing else, and runs nothing. */
export function reportPage(report: AuditReport, { sha256, publicKey }: Provenance): string {
  const { result, coverage, procedures, statements } = report;
  const counts = Object.entries(report.recomputed).map(
    ([name, count]) => html`<div><b>${count.toLocaleString('en')}</b> ${name}</div>`,
  );
  const covered: Row[] = coverage
    ? [
        ['Messages', `${coverage.from} to ${coverage.to}, with ${coverage.events} events`],
        ['Period', `${coverage.first_at ?? ''} to ${coverage.last_at ?? ''}`],
        ['Starts from', START_LABELS[coverage.start_rests_on]],
      ]
    : [];
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'"
        />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Audit of cell ${report.cell}</title>
        ${PAGE_STYLE}
      </head>
      <body>
        <h1>AEGIS audit report</h1>
        <p class="result ${result}">${describeResult(report)}</p>
        ${facts([['Cell', code(report.cell)], ['Trust fingerprint', code(report.trust_fingerprint)], ...covered, ['Audited', report.audited_at]])}
        ${observations('Violations', report.violations)}
        ${section(
          'Procedures',
          ['Procedure', 'Condition', 'Applied to', 'Broken by'],
          procedures.map(({ name, when, require, applied, failed }) => [
            name,
            html`${when === undefined ? '' : html`when ${code(when)}<br />`}require ${code(require)}`,
            applied,
            failed,
          ]),
        )}
        <h2>Recomputed</h2>
        <div class="counts">${counts}</div>
        ${observations('Not recomputed', report.not_recomputed)}
        ${observations('Worth a look', report.notices)}
        ${section(
          'Filed against earlier reports',
          ['Statement', 'By', 'Against', 'Text'],
          statements.map(({ id, type, decision, by, at, against, report: subject, text }) => [
            html`${type} ${decision ?? ''}<br />${code(id)}`,
            html`${by}<br />${at}`,
            html`${against === subject ? 'report' : 'statement'} ${code(against)}`,
            html`<span class="quoted">${text}</span>`,
          ]),
        )}
        ${sentences('Checked', report.checked)} ${sentences('Not checked', report.not_checked)}
        <h2>Signature</h2>
        <p>
          This page is not signed. Check the JSON report beside it with
          <code>aegis verify REPORT --public-key PEM</code>.
        </p>
        ${facts([
          ['Report SHA-256', code(sha256)],
          ["Auditor's key", code(publicKey)],
          ...(coverage
            ? [['Checkpoint', html`<pre>${coverage.checkpoint}</pre>`] satisfies Row]
            : []),
        ])}
      </body>
    </html> `.text;
}

type Cell = Markup | string | number;
type Row = [label: string, value: Cell];

function code(text: string): Markup {
  return html`<code>${text}</code>`;
}

function facts(rows: Row[]): Markup {
  return html`<dl>
    ${rows.map(
      ([label, value]) =>
        html`<dt>${label}</dt>
          <dd>${value}</dd>`,
    )}
  </dl>`;
}

function sentences(title: string, items: string[]): Markup {
  if (items.length === 0) return html``;
  return html`<h2>${title}</h2>
    <ul>
      ${items.map((item) => html`<li>${item}</li>`)}
    </ul>`;
}

function observations(title: string, { count, listed }: Observed): Markup {
  const rows = listed.map(({ kind, sequence, writer, seq_number, release, message }) => [
    kind.replace('_', ' '),
    html`${sequence === undefined ? '' : `message ${sequence}`}${writer === undefined ? '' : html`<br /><small>${writer}, event ${seq_number ?? '?'}</small>`}`,
    html`${message}${release === undefined ? '' : html`<br /><small>release ${code(release)}</small>`}`,
  ]);
  const amount = count > listed.length ? `the first ${listed.length} of ${count}` : count;
  return section(`${title} (${amount})`, ['Kind', 'Where', 'What'], rows);
}

function section(title: string, headings: string[], rows: Cell[][]): Markup {
  if (rows.length === 0) return html``;
  return html`<h2>${title}</h2>
    <table>
      <tr>
        ${headings.map((heading) => html`<th>${heading}</th>`)}
      </tr>
      ${rows.map(
        (row) =>
          html`<tr>
            ${row.map((cell) => html`<td>${cell}</td>`)}
          </tr>`,
      )}
    </table>`;
}
