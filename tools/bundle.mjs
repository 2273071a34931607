import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';
import { ROOT, readJson } from './root.mjs';

// Nest imports these on demand, for features that no service uses.
const NEST_OPTIONAL_PEERS = [
  '@fastify/multipart',
  '@fastify/static',
  '@fastify/view',
  '@grpc/grpc-js',
  '@grpc/proto-loader',
  '@nestjs/platform-express',
  '@nestjs/platform-socket.io',
  '@nestjs/websockets',
  'amqp-connection-manager',
  'amqplib',
  'class-transformer',
  'class-validator',
  'ioredis',
  'kafkajs',
  'mqtt',
];

// Only a benchmark imports it, and it reads its own files.
const BROWSER_DRIVER = 'playwright-core';

// Bundled CommonJS packages call require(), which an ES module lacks.
const REQUIRE_SHIM = `import { createRequire as createBundleRequire } from 'node:module';
const require = createBundleRequire(import.meta.url);`;

/** Bundles with the project's settings plus `options`, and returns the paths written. */
export async function bundle(options) {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    tsconfig: 'tsconfig.base.json',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    conditions: ['node-addons', 'module'],
    external: [
      ...Object.keys(readJson('package.json').dependencies),
      ...NEST_OPTIONAL_PEERS,
      BROWSER_DRIVER,
    ],
    banner: { js: REQUIRE_SHIM },
    // package.json says our modules have no side effects, so a bare import of one would vanish.
    logOverride: { 'ignored-bare-import': 'error' },
    write: false,
    ...options,
  });
  for (const { path, contents } of outputFiles) replaceFile(path, contents);
  return outputFiles.map(({ path }) => path);
}

/** A running cell may restart a service in mid-build, and must never load half a bundle. */
export function replaceFile(path, contents) {
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, contents, { mode: 0o755 });
  renameSync(draft, path);
}
