import { connect, generateSigningKey, type AegisClient, type Profile } from '@aegis/sdk';
import type { Run } from './logs.ts';

/** The calls of one run are made in order; this many of a model's runs go side by side. */
const RUNS_AT_ONCE = 32;

export interface Counts {
  permitted: number;
  denied: number;
}

/** Registers a model as an agent, with a key that stays in memory. */
export async function addAgent(admin: AegisClient, url: string, agent: string): Promise<Profile> {
  const key = generateSigningKey();
  await admin.release({
    action: 'configure',
    resource: `aegis/agents/${agent}`,
    set: { keys: [key.publicKey], groups: ['models'] },
  });
  return { url, trust: admin.trust, agent, key };
}

/** Asks the gate for each logged tool call, and counts its answers. */
export async function replay(profile: Profile, runs: Run[]): Promise<Counts> {
  const agent = await connect(profile);
  const counts = { permitted: 0, denied: 0 };
  const remaining = runs.values();
  const work = async (): Promise<void> => {
    for (const { case_id, run_id, tool_sequence } of remaining) {
      for (const [step, tool] of tool_sequence.entries()) {
        const { outcome } = await agent.ask({
          action: tool,
          resource: `cases/${case_id}`,
          params: { run: run_id, step },
        });
        if (outcome === 'permitted' || outcome === 'denied') counts[outcome]++;
      }
    }
  };
  await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work)).finally(() => agent.close());
  return counts;
}
