// A thread of `BatchPool`. It answers in the order asked, and gives each batch back.
import { parentPort } from 'node:worker_threads';
import { checkBatchAlone, type Batch } from './batch.ts';

parentPort?.on('message', (batch: Batch) => {
  parentPort?.postMessage({ batch, run: checkBatchAlone(batch) }, [
    batch.bytes.buffer as ArrayBuffer,
  ]);
});
