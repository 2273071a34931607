import { decodeUtf8 } from '@aegis/evidence';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { usePolled } from '../data/use-polled.ts';
import { useSession } from '../session/session.ts';
import { Code } from './differences.tsx';
import { download } from './download.ts';
import { Loaded } from './notices.tsx';
import { grouped } from './text.tsx';

const SHOWN_TEXT_BYTES = 256 << 10;

/** The SDK checks the bytes against the hash that was signed. They are shown as text or as a picture, never as a page. */
export function Attachment({ hash }: { hash: string }): ReactNode {
  const { client } = useSession();
  const content = usePolled(() => client.attachment(hash), [hash]);
  return <Loaded from={content}>{(bytes) => <Content bytes={bytes} name={hash} />}</Loaded>;
}

function Content({ bytes, name }: { bytes: Uint8Array; name: string }): ReactNode {
  const lines = useMemo(() => textLines(bytes), [bytes]);
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (lines) return undefined;
    // With no type, a browser takes only a raster image, never SVG.
    const made = URL.createObjectURL(new Blob([bytes as BlobPart]));
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [bytes, lines]);
  if (lines) return <Code lines={lines} />;
  if (url) return <img src={url} alt="The attached image" onError={() => setUrl(undefined)} />;
  return (
    <button type="button" onClick={() => download(name, bytes)}>
      Download its {grouped(bytes.length)} bytes
    </button>
  );
}

function textLines(bytes: Uint8Array): string[] | undefined {
  try {
    return bytes.length > SHOWN_TEXT_BYTES ? undefined : decodeUtf8(bytes).trimEnd().split(/\r?\n/);
  } catch {
    return undefined;
  }
}
