import type { Expression } from './cel/expression.ts';
import { scopesOf, type Scope } from './cel/scope.ts';
import { ExpressionError } from './error.ts';
import { changedName, resourceNameProblem } from './names.ts';
import type { ResourceIndex } from './resource-index.ts';
import { evaluateField, isAbout, whenHolds, type Selector } from './selector.ts';
import { addRefusal, quote } from './text.ts';
import { OBSERVING_TIER, REFUSED_TIER } from './tiers.ts';
import type { Judgement, Principal, Subject, Tier } from './types.ts';

export interface Rule extends Selector {
  require: readonly { check: Expression<boolean>; message: string }[];
  credentials: readonly string[];
  sensitive: readonly string[];
  /** Exactly one of `tier` and `deny` is set. */
  tier: Tier | undefined;
  deny?: string | undefined;
  observe: boolean;
}

interface Ruling {
  rule?: Rule;
  objections: string[];
  /** Only when every objection is an observing rule's: the tier that is left to meet. */
  tierIfObserved?: Tier | undefined;
}

/** Judges every name on its own, so a broad resource cannot carry a change past a narrower rule. */
export function judge(index: ResourceIndex<Rule>, subject: Subject): Judgement {
  const rules = new Set<string>();
  const tiers = new Set<Tier>();
  const refusals: string[] = [];
  let isEnforced = false;
  for (const scope of scopesOf(subject)) {
    const { rule, objections, tierIfObserved } = ruleOn(index, subject, scope);
    const tier = tierIfObserved ?? rule?.tier;
    if (rule) rules.add(rule.name);
    if (tier) tiers.add(tier);
    for (const objection of objections) addRefusal(refusals, objection);
    isEnforced ||= (objections.length > 0 && !tierIfObserved) || scope.budget.stepsLeft < 0;
    if (scope.budget.stepsLeft < 0) break;
  }
  if (refusals.length === 0) return { rules: [...rules], tiers: [...tiers], refusals };
  const refused = { rules: [...rules], tiers: [REFUSED_TIER], refusals };
  return isEnforced ? refused : { ...refused, tiersIfObserved: [...tiers] };
}

/** Ignores `when` and order: what reaches the ledger by mistake cannot be taken back. */
export function sensitiveParams(index: ResourceIndex<Rule>, subject: Subject): string[] {
  const aboutSubject = isAbout(subject);
  const marked = [subject.resource, ...subject.changes.map(changedName)]
    .flatMap((name) =>
      index.matching(name, (rule) => rule.sensitive.length > 0 && aboutSubject(rule)),
    )
    .flatMap((rule) => rule.sensitive);
  return [...new Set(marked)].filter((name) => Object.hasOwn(subject.params, name));
}

export function mayRead(index: ResourceIndex<Rule>, reader: Principal, resource: string): boolean {
  if (reader.kind === 'operator' || reader.kind === 'auditor') return true;
  const deciding = index
    .matching(resource, (rule) => rule.who(reader))
    .find((rule) => rule.tier !== undefined || (rule.actions.all && rule.when === undefined));
  return deciding?.tier !== undefined;
}

function ruleOn(index: ResourceIndex<Rule>, subject: Subject, scope: Scope): Ruling {
  const nameProblem = resourceNameProblem(scope.resource);
  if (nameProblem) return { objections: [`${quote(scope.resource)} is refused: ${nameProblem}`] };

  const skipped: Rule[] = [];
  let observed: Ruling | undefined;
  for (const rule of index.matching(scope.resource, isAbout(subject))) {
    try {
      if (!whenHolds(rule, scope)) {
        skipped.push(rule);
        continue;
      }
      const ruling = refusedBy(rule, scope, reasonsAgainst(rule, subject, scope));
      const objects = ruling.objections.length > 0;
      if (!observed && !objects) return ruling;
      if (objects && !rule.observe) return ruling;
      observed = {
        rule: observed?.rule ?? rule,
        objections: [...(observed?.objections ?? []), ...ruling.objections],
        tierIfObserved: rule.tier ?? OBSERVING_TIER,
      };
      // An observing denial hides no later rule, which may still refuse or ask for a person.
      if (rule.tier) return observed;
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return refusedBy(rule, scope, [error.message]);
    }
  }
  return observed ?? { objections: [noRuleLets(scope, skipped)] };
}

function reasonsAgainst(rule: Rule, { resource, credential }: Subject, scope: Scope): string[] {
  if (rule.deny !== undefined) return [rule.deny];
  const reasons = rule.require
    .filter(({ check }) => !evaluateField('require', check, scope))
    .map(({ message }) => message);
  if (
    credential !== undefined &&
    scope.resource === resource &&
    !rule.credentials.includes(credential)
  ) {
    const allowed = rule.credentials.join(', ') || 'none';
    reasons.push(`it does not allow the credential ${quote(credential)} (allowed: ${allowed})`);
  }
  return reasons;
}

function refusedBy(rule: Rule, { action, resource }: Scope, reasons: readonly string[]): Ruling {
  const objections = reasons.map(
    (reason) =>
      `rule ${quote(rule.name)} refuses ${quote(action)} on ${quote(resource)}: ${reason}`,
  );
  return { rule, objections };
}

function noRuleLets({ agent, action, resource }: Scope, skipped: readonly Rule[]): string {
  const refusal = `no rule lets ${quote(agent)} do ${quote(action)} on ${quote(resource)}`;
  const nearly = skipped.filter((rule) => rule.tier).map((rule) => quote(rule.name));
  return nearly.length > 0 ? `${refusal} ("when" is false in ${nearly.join(', ')})` : refusal;
}
