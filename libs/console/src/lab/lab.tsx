import { EvidenceError } from '@aegis/evidence';
import { useState, type DragEvent, type ReactNode } from 'react';
import { download } from '../parts/download.ts';
import { Panel } from '../parts/layout.tsx';
import { Problem } from '../parts/notices.tsx';
import { Chain } from './chain.tsx';
import { anchorFrom, isKeyText, isTrustText, readText } from './files.ts';
import {
  buildSample,
  readSpecimen,
  recertify,
  rehash,
  specimenText,
  verifySpecimen,
  type Specimen,
} from './specimen.ts';
import { Verdict, type Finding } from './verdict.tsx';

interface Bench {
  specimen?: Specimen | undefined;
  /** As it was built or opened. */
  original?: Specimen | undefined;
  keyText: string;
  finding?: Finding | undefined;
  error?: unknown;
}

/** Needs no cell, and sends nothing anywhere. */
export function Lab({ offlineUrl }: { offlineUrl?: string }): ReactNode {
  const [bench, setBench] = useState<Bench>({ keyText: '' });
  const { specimen, original, keyText, finding } = bench;
  /** A finding never outlives what it was about. */
  const change = (make: () => Partial<Bench>): void => {
    const cleared = { ...bench, finding: undefined, error: undefined };
    try {
      setBench({ ...cleared, ...make() });
    } catch (error) {
      setBench({ ...cleared, error });
    }
  };
  const open = (files: FileList | null): void => {
    Promise.all([...(files ?? [])].map(readText)).then(
      (texts) => change(() => opened(texts)),
      (error: unknown) => change(() => ({ error })),
    );
  };
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    open(event.dataTransfer.files);
  };
  const keyFile = isTrustText(keyText) ? 'trust.json' : 'key.pub.pem';

  return (
    <div className="lab" onDragOver={(event) => event.preventDefault()} onDrop={drop}>
      <div className="heading">
        <h1>Evidence lab</h1>
        <button onClick={() => change(built)}>Build a signed chain</button>
        <label className="button">
          Open a bundle and key
          <input
            type="file"
            multiple
            onChange={({ target }) => {
              open(target.files);
              target.value = '';
            }}
          />
        </label>
        {offlineUrl && (
          <a href={offlineUrl} download="aegis-lab.html">
            Save the lab as one file
          </a>
        )}
      </div>
      <Problem error={bench.error} />
      <div className="columns">
        {specimen ? (
          <Chain
            specimen={specimen}
            original={original}
            finding={finding}
            onEdit={(edited) => change(() => ({ specimen: edited }))}
          />
        ) : (
          <p className="empty drop">
            Build a chain of three events, or drop a bundle here with its public key or trust file.
            Then edit an event and verify. Nothing leaves this page.
          </p>
        )}
        <div className="stack side">
          <Verdict finding={finding}>
            <button
              className="primary"
              disabled={!specimen}
              onClick={() =>
                change(() => ({
                  finding: specimen && verifySpecimen(specimen, anchorFrom(keyText)),
                }))
              }
            >
              Verify
            </button>
          </Verdict>
          <Panel title="Public key or trust file">
            <textarea
              aria-label="Public key or trust file"
              placeholder="Get it by another route than the bundle."
              rows={5}
              spellCheck={false}
              value={keyText}
              onChange={({ target }) => change(() => ({ keyText: target.value }))}
            />
          </Panel>
          {specimen && (
            <>
              <Panel title="Try to hide an edit">
                <div className="buttons">
                  <button onClick={() => change(() => ({ specimen: rehash(specimen) }))}>
                    Recompute the hashes
                  </button>
                  <button onClick={() => change(() => ({ specimen: recertify(specimen) }))}>
                    Rewrite the certificate
                  </button>
                  <button onClick={() => change(() => ({ specimen: original }))}>Undo all</button>
                </div>
              </Panel>
              <Panel title="Check it elsewhere">
                <div className="buttons">
                  <button onClick={() => download('bundle.jsonl', specimenText(specimen))}>
                    Download bundle
                  </button>
                  <button disabled={!keyText} onClick={() => download(keyFile, keyText)}>
                    Download key
                  </button>
                </div>
                <pre className="code">
                  aegis verify bundle.jsonl {isTrustText(keyText) ? '--trust' : '--public-key'}{' '}
                  {keyFile}
                </pre>
              </Panel>
            </>
          )}
        </div>
      </div>
    </div>
  );
}

function built(): Bench {
  const { specimen, publicKeyPem } = buildSample();
  return { specimen, original: specimen, keyText: publicKeyPem };
}

function opened(texts: string[]): Partial<Bench> {
  const [keyText, ...otherKeys] = texts.filter(isKeyText);
  const [bundle, ...otherBundles] = texts.filter((text) => !isKeyText(text));
  if (otherKeys.length + otherBundles.length > 0)
    throw new Error('open one bundle, and one public key or trust file');
  // Refuses a private key before it is shown.
  if (keyText !== undefined) anchorFrom(keyText);
  const key = keyText === undefined ? {} : { keyText };
  if (bundle === undefined) return key;
  try {
    const specimen = readSpecimen(bundle);
    return { ...key, specimen, original: specimen };
  } catch (error) {
    if (!(error instanceof EvidenceError)) throw error;
    return { ...key, specimen: undefined, finding: error };
  }
}
