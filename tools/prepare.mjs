// npm runs this when it packs the project or installs it from git. It also runs it for each
// `npx aegis` in a checkout, which is built already and should not wait.
if (process.env.npm_command !== 'exec') {
  await import('./setup.mjs');
  await import('./declarations.mjs');
}
