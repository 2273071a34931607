import { withoutSecrets } from '@aegis/protocol';
import { clip } from '@aegis/protocol/deliberation';

const LOOK_AHEAD = 512;

/** Scans past the cut, since what a cut leaves of a secret is no longer recognised. */
export function excerpt(text: string, maxLength: number, secrets: readonly string[]): string {
  return clip(withoutSecrets(text.slice(0, maxLength + LOOK_AHEAD), secrets), maxLength);
}
