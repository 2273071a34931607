/** For a command that runs until it is told to stop. The same signal again ends the process at once. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // A supervisor's channel closes when it dies.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect'])
    process.once(name, () => controller.abort(new Error(`aegis got ${name}`)));
  process.channel?.unref();
  return controller.signal;
}
