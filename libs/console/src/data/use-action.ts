import { useRef, useState } from 'react';

export interface Action<Input extends unknown[]> {
  run: (...input: Input) => void;
  isBusy: boolean;
  error: unknown;
}

/** Something that a person asks for. A second click while it runs does nothing. */
export function useAction<Input extends unknown[]>(
  task: (...input: Input) => Promise<unknown>,
): Action<Input> {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const isRunning = useRef(false);
  const finish = (error?: unknown): void => {
    isRunning.current = false;
    setState({ isBusy: false, error });
  };
  const run = (...input: Input): void => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    task(...input).then(() => finish(), finish);
  };
  return { run, isBusy: state.isBusy, error: state.error };
}
