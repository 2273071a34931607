// Usage: node freeze-operator.mjs DIR TIMES. An operator in a process apart from the flood.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../dist/sdk.js';

const [dir, times] = process.argv.slice(2);
const operator = await connect({ dir, agent: 'admin', transport: 'http' });
const recordedAfterMs = [];
while (recordedAfterMs.length < Number(times)) {
  await sleep(1000);
  const startMs = performance.now();
  // Of an agent with nothing in flight, so that the overload goes on; the path is the same.
  const { recorded } = await operator.controls.freeze({ agent: 'demo' });
  if (!recorded) throw new Error('the freeze was not recorded');
  recordedAfterMs.push(Math.round(performance.now() - startMs));
}
await operator.close();
console.log(JSON.stringify(recordedAfterMs));
