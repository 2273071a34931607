import { condition, list, mapping, message, readYamlFile, type Condition } from '@aegis/policy';
import { FACT_TYPES, type Procedure } from './procedure.ts';

const FOLLOW_UPS = /\b(?:reported|redeemed)\b/;

/** @throws PolicyError with every mistake and its line. */
export function compileProcedures(text: string): Procedure[] {
  const test = condition(FACT_TYPES);
  const entry = mapping({ name: message(), when: test.optional(), require: test });
  const { procedures } = readYamlFile(text, () => mapping({ procedures: list(entry, 1) }));
  return procedures.map(({ name, when, require }) => procedureOf(name, when, require));
}

/** A condition without a value counts as a breach, so that a typo in a parameter's name passes nothing. */
function procedureOf(name: string, when: Condition | undefined, require: Condition): Procedure {
  return {
    name,
    when: when?.source,
    require: require.source,
    looksAhead: FOLLOW_UPS.test(`${when?.source ?? ''} ${require.source}`),
    test: (facts) => {
      const applies = when?.evaluate(facts) ?? true;
      if (applies === false) return undefined;
      const holds = applies === true ? require.evaluate(facts) : applies;
      if (holds === true) return true;
      const subject = `${facts.agent}'s ${facts.action} on ${facts.resource}`;
      return holds === false
        ? `${subject} does not meet it`
        : `it has no value for ${subject}: ${holds}`;
    },
  };
}
