import {
  BundleChecker,
  decodeUtf8,
  EvidenceError,
  JsonError,
  parseStrictJson,
  type Trust,
} from '@aegis/evidence';
import type { Coverage, RequestOf } from '@aegis/protocol';
import { AegisError } from './errors.ts';
import type { FrameReader, Reading } from './frame-reader.ts';

export type AgentBundleOptions = Reading & Partial<Omit<RequestOf<'agent_bundle'>, 'kind'>>;

/** The lines of the bundle, checked as they pass. */
export async function* readAgentBundle(
  frames: FrameReader,
  trust: Trust,
  request: RequestOf<'agent_bundle'>,
  reading: Reading,
): AsyncGenerator<string> {
  let checker: BundleChecker | undefined;
  try {
    // A second try would be certified anew, so there is none once the head has come.
    for await (const { bytes } of frames.read(() => (checker ? undefined : request), reading)) {
      const line = decodeUtf8(bytes);
      if (checker) checker.addText(line);
      else checker = new BundleChecker(parseStrictJson(line));
      yield line;
    }
    const { certificate } = checker?.finish({ trust }) ?? {};
    // The AEGIS key signed these. A schema here would make every client load the schemas' library.
    const { cell, range } = (certificate ?? {}) as Partial<Coverage>;
    const isAsked =
      certificate?.agent_id === request.agent &&
      cell === trust.cell &&
      range?.from === (request.from ?? 1) &&
      // The last message of an idle cell is a checkpoint, which is in no tree yet and holds no agent's event.
      [range.to, range.to + 1].includes(request.to ?? range.to);
    if (!isAsked)
      throw new AegisError('invalid_answer', 'the cell sent another bundle than was asked for');
  } catch (cause) {
    if (!(cause instanceof EvidenceError || cause instanceof JsonError)) throw cause;
    throw new AegisError('invalid_answer', `the bundle does not verify: ${cause.message}`, {
      cause,
    });
  }
}
