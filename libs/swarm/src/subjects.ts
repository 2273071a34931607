import { decodeUtf8, sha256 } from '@aegis/evidence';
import { describeProblem, Refusal, refuseSecrets } from '@aegis/protocol';
import {
  subjectSchema,
  type Circumstances,
  type IMAGE_TYPES,
  type Subject,
} from '@aegis/protocol/deliberation';
import { SwarmError } from './errors.ts';

export const MAX_IMAGE_BYTES = 5 * 1024 * 1024;

/** An incident from a file's bytes: an image if they start as one, and otherwise a text report. */
export function incidentFrom(bytes: Uint8Array, circumstances: Circumstances = {}): Subject {
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new SwarmError('bad_subject', `too large: the limit is ${MAX_IMAGE_BYTES} bytes`);
  }
  const media_type = imageType(bytes);
  const content = media_type
    ? { image: { media_type, sha256: sha256(bytes) } }
    : { report: reportIn(bytes) };
  return checkSubject({ kind: 'incident', ...circumstances, ...content });
}

export function checkSubject(subject: unknown): Subject {
  const { data, error } = subjectSchema.safeParse(subject);
  if (error) throw new SwarmError('bad_subject', describeProblem(error));
  return data;
}

function imageType(bytes: Uint8Array): (typeof IMAGE_TYPES)[number] | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  if (start.startsWith('\xff\xd8\xff')) return 'image/jpeg';
  if (start.startsWith('\x89PNG\r\n\x1a\n')) return 'image/png';
  return start.startsWith('RIFF') && start.endsWith('WEBP') ? 'image/webp' : undefined;
}

function reportIn(bytes: Uint8Array): string {
  let report: string | undefined;
  try {
    if (!bytes.includes(0)) report = decodeUtf8(bytes).replaceAll('\r\n', '\n').trim();
  } catch {
    // Refused below, as other binary files are.
  }
  if (report) return refuseIfSecret(report);
  throw new SwarmError(
    'bad_subject',
    report === '' ? 'the report is empty' : 'neither a JPEG, PNG or WebP image nor UTF-8 text',
  );
}

/** Every role's model is sent the report. */
function refuseIfSecret(report: string): string {
  try {
    refuseSecrets({ report });
    return report;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new SwarmError(
      'bad_subject',
      'the report holds a key, a token or a password, which would be sent to the models; take it out',
    );
  }
}
