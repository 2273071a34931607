export interface Settings {
  /** An empty folder, removed afterwards. */
  dir: string;
  seconds: number;
  rounds: number;
  revisions: number;
  events: number;
  progress: (line: string) => void;
}

export type Suite = (settings: Settings) => Promise<Record<string, unknown>>;
