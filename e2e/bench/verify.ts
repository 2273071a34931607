import { execFileSync } from 'node:child_process';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BundleBuilder, generateSigningKey, publicKeyToPem } from '@aegis/evidence';
import { BundleWriter, DraftFile } from '@aegis/verifier';
import type { Suite } from './suite.ts';

const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const START_MS = Date.UTC(2027, 0, 1);

// Imported from its own folder, since the package around it would charge pandas and more to the peer's time.
const PEER_BUNDLE = `import json, sys
from provenance.certificate import generate_keypair, issue_certificate
from provenance.chain import Chain
from provenance.verify import export_bundle
chain = Chain("bench", "agent")
for record in map(json.loads, open(sys.argv[1])):
    chain.append(record["event_type"], record["payload"], record["timestamp"])
with open(sys.argv[2], "w") as out:
    out.write(json.dumps(export_bundle(chain, issue_certificate(chain, generate_keypair()[0]))))`;
const PEER_VERIFY = `import json, sys
from provenance.verify import verify_bundle
bundle = json.load(open(sys.argv[1]))
print(json.dumps({"valid": verify_bundle(bundle).valid, "events": len(bundle["chain"]["events"])}))`;
/** Times a whole process, and takes its peak memory, threads included, from the kernel. */
const STOPWATCH = `import json, resource, subprocess, sys, time
start = time.perf_counter()
answer = json.loads(subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([answer["valid"], answer["events"], seconds, used.ru_utime + used.ru_stime, peak]))`;

interface Timing {
  seconds: number;
  cpu_seconds: number;
  peak_mb: number;
}

/** The same events in our format and in DFAH-Bench's, each under its own verifier. Its bundles hold no payloads. */
export const verify: Suite = ({ dir, events, rounds, progress }) => {
  const env = peerEnvironment();
  const at = (name: string): string => join(dir, name);
  progress(`making ${events} events in each format`);
  writeBundles(dir, events);
  execFileSync('python3', ['-c', PEER_BUNDLE, at('log.jsonl'), at('dfah.json')], { env });

  const ours = (name: string): string[] => [
    process.execPath,
    fromRoot('dist/aegis.js'),
    'verify',
    at(name),
    '--public-key',
    at('key.pem'),
    '--json',
  ];
  const measure = (name: string, command = ours(name)): Timing & { file_mb: number } => {
    progress(`verifying ${name}`);
    const timings = Array.from({ length: rounds }, () => time(command, events, env));
    const median = timings.sort((a, b) => a.seconds - b.seconds)[
      Math.floor(timings.length / 2)
    ] as Timing;
    const peak_mb = Math.max(...timings.map((timing) => timing.peak_mb));
    return { ...median, peak_mb, file_mb: Math.round(statSync(at(name)).size / 1e6) };
  };
  const dfah_bench = measure('dfah.json', ['python3', '-c', PEER_VERIFY, at('dfah.json')]);
  const [aegis, aegis_document, aegis_withheld] = [
    measure('bundle.jsonl'),
    measure('bundle.json'),
    measure('withheld.jsonl'),
  ];
  const ratioOf = ({ seconds }: Timing): number =>
    Number((dfah_bench.seconds / seconds).toFixed(2));
  return Promise.resolve({
    events,
    ratio: ratioOf(aegis),
    ratio_document: ratioOf(aegis_document),
    ratio_withheld: ratioOf(aegis_withheld),
    aegis,
    aegis_document,
    aegis_withheld,
    dfah_bench,
  });
};

/** The `dfah-bench` package on PyPI leaves the verifier out, so the caller supplies it. */
function peerEnvironment(): NodeJS.ProcessEnv {
  const folder = join(process.env.DFAH_BENCH_DIR ?? '', 'bench');
  if (!existsSync(join(folder, 'provenance'))) {
    throw new Error('set DFAH_BENCH_DIR to a copy of DFAH-Bench that `python3` can run');
  }
  return { ...process.env, PYTHONPATH: folder };
}

function writeBundles(dir: string, events: number): void {
  const key = generateSigningKey();
  const created_at = new Date(START_MS).toISOString();
  const log = new DraftFile(join(dir, 'log.jsonl'));
  const outputs = ['bundle.jsonl', 'bundle.json', 'withheld.jsonl'].map((name) => ({
    builder: new BundleBuilder({ chain_id: 'bench', agent_id: 'agent', created_at }),
    writer: new BundleWriter(join(dir, name)),
    withhold: name.startsWith('withheld'),
  }));
  for (let step = 0; step < events; step++) {
    const timestamp = new Date(START_MS + step * 7).toISOString();
    const payload = {
      case_id: `TXN-${step % 5000}`,
      ok: step % 9 > 0,
      step,
      tool: 'check_sanctions',
    };
    log.write(`${JSON.stringify({ event_type: 'tool.called', timestamp, payload })}\n`);
    for (const { builder, writer, withhold } of outputs) {
      writer.write(builder.append({ type: 'tool.called', timestamp, payload, withhold }));
    }
  }
  log.commit();
  for (const { builder, writer } of outputs) writer.commit(builder.certify(key, created_at));
  writeFileSync(join(dir, 'key.pem'), publicKeyToPem(key.publicKey));
}

function time(command: string[], events: number, env: NodeJS.ProcessEnv): Timing {
  const output = execFileSync('python3', ['-c', STOPWATCH, ...command], {
    env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
  const [valid, checked, seconds, cpuSeconds, peakBytes] = JSON.parse(output) as [
    boolean,
    number,
    number,
    number,
    number,
  ];
  if (!valid || checked !== events)
    throw new Error(`${command[0] ?? ''} did not verify all ${events} events`);
  return {
    seconds: Number(seconds.toFixed(3)),
    cpu_seconds: Number(cpuSeconds.toFixed(3)),
    peak_mb: Math.round(peakBytes / 1e6),
  };
}
