import type { Cell } from './cell.ts';
import type { EventHandlers } from './events.ts';
import { verdictOf } from './release.ts';
import { lensOf } from './services.ts';

/** What the lenses, the quorum and the Cortex key have said of open releases. */
export function foldJudgements(cell: Cell): EventHandlers {
  return {
    'lens.voted': (payload, { writer, position }) => {
      const { vote, reasons, raise, until_ms } = payload;
      const verdict = { lens: lensOf(writer) ?? writer, vote, reasons, raise, until_ms, position };
      for (const release of cell.votedOn(payload)) {
        if (verdictOf(release, verdict.lens)) continue;
        release.verdicts.push(verdict);
        cell.touch(release);
      }
    },

    'quorum.tallied': (payload) => {
      for (const release of cell.votedOn(payload)) {
        release.tallied = payload.result;
        cell.touch(release);
      }
    },

    'release.attested': (
      { releases, config, expires_ms, changes_root, handover },
      { position },
    ) => {
      const attestation = {
        config,
        expiresMs: expires_ms,
        changesRoot: changes_root,
        handover,
        position,
      };
      for (const release of cell.named(releases)) {
        release.attestation = attestation;
        cell.touch(release);
      }
    },

    'release.declined': ({ releases, reasons, observed }, { position }) => {
      for (const release of cell.named(releases)) {
        if (observed === undefined) release.declined = reasons;
        else release.observation = { config: observed, position };
        cell.touch(release);
      }
    },
  };
}
