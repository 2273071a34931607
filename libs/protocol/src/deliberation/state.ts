import type { Assessment, Critique, Observations, Plan, Selection } from './replies.ts';
import type { Failure, Missing, Rules, Stage, Tool, ToolResult } from './stage.ts';
import type { Subject } from './subject.ts';

export interface Case {
  subject: Subject;
  rules: Rules;
}

export interface CaseState extends Case {
  stages: Stage[];
  tokens: number;
  durationMs: number;
  scene?: Observations;
  tools: Tool[];
  pendingCalls: Selection['calls'];
  results: ToolResult[];
  missing: Missing[];
  /** Risk's, oldest first. */
  assessments: Assessment[];
  /** The Critic's own, formed before it saw Risk's. */
  view?: Assessment;
  critiques: Critique[];
  plan?: Plan;
  failure?: Failure & { stage: Stage };
}

export interface Evidence {
  id: string;
  source: string;
  text: string;
}

/** All that can be cited. Ids are given here, so no model or tool can coin one. */
export function evidenceOf({ scene, results }: CaseState): Evidence[] {
  return [
    ...(scene?.observations ?? []).map((text, at) => ({ id: `O${at + 1}`, source: 'scout', text })),
    ...results.map(({ source, text, truncated }, at) => ({
      id: `E${at + 1}`,
      source,
      text: truncated ? `${text} [cut short]` : text,
    })),
  ];
}
