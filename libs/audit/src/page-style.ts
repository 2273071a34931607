import { html } from './markup.ts';

export const PAGE_STYLE = html`<style>
  :root {
    color-scheme: light dark;
    --line: #8884;
    --faint: #8881;
  }
  body {
    font:
      15px/1.5 system-ui,
      sans-serif;
    max-width: 60rem;
    margin: 2rem auto;
    padding: 0 1rem;
  }
  h1 {
    font-size: 1.6rem;
  }
  h2 {
    font-size: 1.1rem;
    margin: 2rem 0 0.5rem;
  }
  code,
  pre {
    font:
      0.85rem ui-monospace,
      monospace;
    white-space: pre-wrap;
    margin: 0;
  }
  code,
  pre,
  dd,
  td:last-child {
    overflow-wrap: anywhere;
  }
  .result {
    font-size: 1.15rem;
    font-weight: 600;
    padding: 0.75rem 1rem;
    border-left: 6px solid;
  }
  .clean {
    border-color: #1a7f37;
    background: #1a7f3720;
  }
  .violations {
    border-color: #cf222e;
    background: #cf222e20;
  }
  .incomplete {
    border-color: #bf8700;
    background: #bf870020;
  }
  dl {
    display: grid;
    grid-template-columns: 10rem 1fr;
    gap: 0.25rem 1rem;
  }
  dt,
  th,
  small {
    opacity: 0.75;
  }
  dd {
    margin: 0;
  }
  table {
    border-collapse: collapse;
    width: 100%;
  }
  th,
  td {
    text-align: left;
    vertical-align: top;
    padding: 0.4rem 1rem 0.4rem 0;
    border-bottom: 1px solid var(--line);
  }
  td:first-child,
  td:nth-child(2) {
    min-width: 7rem;
  }
  .counts {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(8rem, 1fr));
    gap: 0.5rem;
  }
  .counts div {
    background: var(--faint);
    padding: 0.5rem 0.75rem;
  }
  .counts b {
    display: block;
    font-size: 1.2rem;
  }
  .quoted {
    display: block;
    min-width: 14rem;
    white-space: pre-wrap;
  }
  @media (max-width: 40rem) {
    dl {
      grid-template-columns: 1fr;
    }
    table {
      display: block;
      overflow-x: auto;
    }
    tbody {
      display: table;
      min-width: 40rem;
    }
  }
</style>`;
