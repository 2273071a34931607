import { decodeUtf8, encodeUtf8 } from '@aegis/evidence';
import type { Refused } from './answers.ts';
import type { LedgerMessage } from './replica.ts';

/** The sequence (8 bytes), the label's length (2) and the body's (4), all big-endian. */
const HEADER_BYTES = 14;

/** One piece of a streamed response. In the ledger's, `sequence` and `writer` are the message's. */
export type Frame = LedgerMessage;

/** The body of a frame whose sequence is 0. A response that stops without `end` or `error` was cut off. */
export type Notice = { waiting: true } | { end: true } | Refused;

export function noticeFrame(notice: Notice): Frame {
  return { sequence: 0, writer: '', bytes: encodeUtf8(JSON.stringify(notice)) };
}

export function encodeFrames(frames: readonly Frame[]): Uint8Array {
  const labelled = frames.map((frame) => ({ ...frame, label: encodeUtf8(frame.writer) }));
  const output = new Uint8Array(
    labelled.reduce((sum, { label, bytes }) => sum + HEADER_BYTES + label.length + bytes.length, 0),
  );
  const view = new DataView(output.buffer);
  let offset = 0;
  for (const { sequence, label, bytes } of labelled) {
    view.setBigUint64(offset, BigInt(sequence));
    view.setUint16(offset + 8, label.length);
    view.setUint32(offset + 10, bytes.length);
    output.set(label, offset + HEADER_BYTES);
    output.set(bytes, offset + HEADER_BYTES + label.length);
    offset += HEADER_BYTES + label.length + bytes.length;
  }
  return output;
}

/** Cuts a byte stream into frames, each with a buffer of its own. */
export class FrameDecoder {
  private readonly header = new Uint8Array(HEADER_BYTES);
  private readonly view = new DataView(this.header.buffer);
  private target = this.header;
  private filled = 0;

  constructor(private readonly maxFrameBytes: number) {}

  /** @throws RangeError for a frame that is too large, which is what other bytes look like. */
  *push(chunk: Uint8Array): Generator<Frame> {
    for (let offset = 0; ;) {
      const piece = chunk.subarray(offset, offset + this.target.length - this.filled);
      this.target.set(piece, this.filled);
      offset += piece.length;
      this.filled += piece.length;
      if (this.filled < this.target.length) return;

      const { target, view } = this;
      const labelBytes = view.getUint16(8);
      this.filled = 0;
      if (target === this.header) {
        const size = labelBytes + view.getUint32(10);
        if (size > this.maxFrameBytes) throw new RangeError(`a frame claims ${size} bytes`);
        this.target = new Uint8Array(size);
      } else {
        this.target = this.header;
        yield {
          sequence: Number(view.getBigUint64(0)),
          writer: decodeUtf8(target.subarray(0, labelBytes)),
          bytes: target.subarray(labelBytes),
        };
      }
    }
  }
}
