// npm runs this when it packs the project or installs it from git.
await import('./setup.mjs');
// It also runs it for each `npx aegis` in a checkout, which has no use for the slow part.
if (process.env.npm_command !== 'exec') await import('./declarations.mjs');
