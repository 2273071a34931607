import { cellPaths } from './paths.ts';
import { readHolder } from './supervisor/lock.ts';
import { probe } from './supervisor/probe.ts';

export interface CellStatus {
  url: string;
  services: ServiceStatus[];
  /** The highest revision that any service has reached. */
  revision: number;
  /** Whether any freeze is in force, as the AEGIS-key signer says; or, while it is down, any other service. */
  frozen: boolean;
}

export interface ServiceStatus {
  name: string;
  /** Null while it is not running. */
  pid: number | null;
  ready: boolean;
  /** Why it is not ready. */
  reason?: string;
  restarts: number;
}

/** Undefined when no supervisor runs the cell. NATS is listed as `nats`. */
export async function cellStatus(dir: string): Promise<CellStatus | undefined> {
  const record = readHolder(cellPaths(dir).runDir);
  if (record?.url === undefined) return undefined;
  const probed = await Promise.all(
    record.children.map(async (child) => ({ ...child, ...(await probe(child)) })),
  );
  return {
    url: record.url,
    services: probed.map(({ name, process, ready, reason, restarts }) => ({
      name,
      pid: process?.pid ?? null,
      ready,
      ...(!ready && { reason }),
      restarts,
    })),
    revision: Math.max(0, ...probed.map(({ revision }) => revision ?? 0)),
    frozen:
      probed.find(({ name }) => name === 'signer-aegis')?.frozen ??
      probed.some(({ frozen }) => frozen),
  };
}
