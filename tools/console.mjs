// Builds the console and the evidence lab, each as one HTML file whose policy names its script and style by hash.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { build } from 'vite';
import { replaceFile } from './bundle.mjs';
import { ROOT, readJson } from './root.mjs';

const SOURCE = join(ROOT, 'libs/console/src');
const NODE_STAND_INS = join(ROOT, 'libs/sdk/src/browser/node-stand-ins.ts');

const PAGES = [
  { file: 'index.html', entry: 'main.tsx', title: 'AEGIS', connect: "'self'" },
  { file: 'lab.html', entry: 'lab/main.tsx', title: 'AEGIS evidence lab', connect: "'none'" },
];

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#3b6fd4" d="M8 0l7 2.5v5C15 12 12 15 8 16 4 15 1 12 1 7.5v-5z"/></svg>`;

/** Returns the paths written. */
export function buildConsole() {
  return Promise.all(
    PAGES.map(async (page) => {
      const path = join(ROOT, 'dist/console', page.file);
      replaceFile(path, html(page, await compile(page.entry)));
      return path;
    }),
  );
}

async function compile(entry) {
  const { paths } = readJson('tsconfig.base.json').compilerOptions;
  const [{ output }] = await build({
    root: ROOT,
    configFile: false,
    envDir: false,
    publicDir: false,
    logLevel: 'warn',
    define: { 'process.env.NODE_ENV': '"production"' },
    // Whatever NODE_ENV the caller has, such as a test runner's.
    oxc: { jsx: { runtime: 'automatic', development: false } },
    resolve: {
      alias: [
        { find: 'node:timers/promises', replacement: NODE_STAND_INS },
        ...Object.entries(paths).map(([name, [path]]) => ({
          find: new RegExp(`^${name}$`),
          replacement: join(ROOT, path),
        })),
      ],
    },
    build: {
      write: false,
      reportCompressedSize: false,
      // The first versions with Ed25519 in WebCrypto.
      target: ['chrome137', 'firefox130', 'safari17.5'],
      lib: {
        entry: [join(SOURCE, entry)],
        formats: ['iife'],
        name: 'aegis',
        cssFileName: 'style',
      },
      rolldownOptions: {
        // package.json says that no module has side effects, which would drop the styles.
        plugins: [{ name: 'keep-styles', transform: keepStyles }],
        transform: {
          inject: {
            Buffer: [NODE_STAND_INS, 'Buffer'],
            setImmediate: [NODE_STAND_INS, 'setImmediate'],
          },
        },
      },
    },
  });
  const { code } = output.find(({ type }) => type === 'chunk');
  return {
    // Zod would otherwise try `new Function`, which the policy refuses and reports.
    script: `globalThis.__zod_globalConfig={jitless:true};${code}`.replace(
      /<(?=\/?script|!--)/gi,
      '\\x3c',
    ),
    style: output.find(({ fileName }) => fileName === 'style.css').source,
  };
}

function keepStyles(_code, id) {
  return id.endsWith('.css') ? { moduleSideEffects: 'no-treeshake' } : null;
}

function html({ title, connect }, { script, style }) {
  const digest = (text) => `'sha256-${hash('sha256', text, 'base64')}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${digest(script)}`,
    `style-src ${digest(style)}`,
    `connect-src ${connect}`,
    'img-src blob: data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<div id="root"></div>
<noscript>This page needs JavaScript.</noscript>
<script>${script}</script>
</html>
`;
}
