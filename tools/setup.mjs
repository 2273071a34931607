// Takes a fresh clone to a built one. Progress goes to stderr, leaving stdout to what runs next.
await import('./install.mjs');
await import('./build.mjs');
