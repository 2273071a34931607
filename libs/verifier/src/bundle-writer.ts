import { strictSpelling, utf8Length, type BundleHead } from '@aegis/evidence';
import { DraftFile } from './draft-file.ts';
import { MAX_ITEM_BYTES, tooLong } from './source.ts';

/** Streams a bundle to a file: as lines if its name ends in `.jsonl` or `.ndjson`, and otherwise as one document. */
export class BundleWriter {
  private readonly path: string;
  private readonly asLines: boolean;
  /** The head comes first in the file, and is known last. */
  private readonly events: DraftFile;
  private separator = '\n';

  constructor(path: string) {
    this.path = path;
    this.asLines = /\.(?:jsonl|ndjson)$/i.test(path);
    this.events = new DraftFile(path).asScratch();
  }

  /** @param eventText From `BundleBuilder.append`. */
  write(eventText: string): void {
    if (eventText.length > MAX_ITEM_BYTES / 4 && utf8Length(eventText) >= MAX_ITEM_BYTES)
      throw tooLong('the event');
    this.events.write(this.separator + eventText);
    if (!this.asLines) this.separator = ',\n';
  }

  /** Puts the file in place. Until then, whatever was there is untouched. */
  commit({ format, chain, certificate, signature }: BundleHead): void {
    const head = strictSpelling(JSON.stringify({ format, chain, certificate, signature }));
    const file = new DraftFile(this.path);
    try {
      file.write(this.asLines ? head : `${head.slice(0, -1)},"events":[`);
      for (const chunk of this.events.readBack()) file.write(chunk);
      file.write(this.asLines ? '\n' : '\n]}\n');
      file.commit();
    } finally {
      file.discard();
      this.discard();
    }
  }

  /** Harmless after `commit`, so it suits a `finally`. */
  discard(): void {
    this.events.discard();
  }
}
