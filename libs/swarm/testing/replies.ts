import type { Level } from '../src/index.ts';

export const SCENE = { observations: ['The east exit is shut.', 'A queue forms.'], unknowns: [] };

export const PLAN = {
  priority: 'urgent',
  immediate_action: 'Open the east exit.',
  deployment: 'Four stewards to the concourse.',
  readiness: 'An ambulance on standby.',
  monitoring: 'Count the queue every minute.',
};

export function assessment(level: Level, confidence_percent = 70, cites = ['O1']) {
  const factors = [{ factor: 'One way out is lost.', cites }];
  return { factors, concern: 'Crowding at the exit.', level, confidence_percent };
}

export function support(level: Level, cites = ['O1']) {
  return { reason: 'The evidence bears it out.', cites, level, stance: 'support' };
}

export function challenge(level: Level, cites = ['O2']) {
  return { reason: 'The queue is misjudged.', cites, level, stance: 'challenge' };
}

export function selection(...calls: [tool: string, input: unknown][]) {
  return { calls: calls.map(([tool, input]) => ({ tool, arguments: JSON.stringify(input) })) };
}

/** A script in which every role finds `level`. */
export function agreeing(level: Level) {
  return {
    observe: SCENE,
    assess: assessment(level),
    select: selection(),
    view: assessment(level),
    critique: support(level),
    revise: assessment(level),
    plan: PLAN,
    single: {
      reasoning: 'One way out is lost.',
      concern: 'Crowding.',
      level,
      confidence_percent: 70,
    },
  };
}
