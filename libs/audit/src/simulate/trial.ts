import { SWARM, type Policy } from '@aegis/policy';
import {
  awaitsSwarm,
  Budgets,
  Habits,
  limitsOpinion,
  peopleWithoutSwarm,
  riskOpinion,
  ruleOn,
  signerOf,
  subjectOf,
  tally,
  verdictOf,
  type Cell,
  type Ending,
  type Opinion,
  type Release,
  type Store,
  type Verdict,
} from '@aegis/protocol';

export type Opinions = Record<'policy' | 'limits' | 'risk', Opinion>;

/** What a policy makes of a release, given its verdicts and votes. */
export interface Decision {
  /** `pending` waits for people, and `unknown` for a lens whose vote cannot be worked out. */
  outcome: 'permitted' | 'denied' | 'pending' | 'unknown';
  rules: string[];
  tiers: string[];
  /** The most approvals that any of its tiers asks for. */
  people: number;
  reasons: string[];
}

/** The services' own rules, run on a cell with budgets and habits that are kept apart from it. */
export class Trial {
  private readonly budgets: Budgets;
  private readonly habits: Habits;

  constructor(
    readonly cell: Cell,
    store: Store,
  ) {
    this.budgets = new Budgets(store);
    this.habits = new Habits(store);
  }

  noteRequest(release: Release): void {
    this.habits.noteRequest(release);
  }

  /** What the built-in lenses say. An approval reserves its amounts until `end`. */
  hear(release: Release): Opinions {
    const { cell, budgets, habits } = this;
    budgets.drop(release.id);
    const limits = limitsOpinion(
      cell,
      budgets,
      release,
      release.rejudgedMs ?? release.origin.recordedMs,
    );
    budgets.charge(release.id, limits.charges ?? [], limits.vote === 'approve');
    const isRefused = ruleOn(cell, release).refusals.length > 0;
    return {
      policy: { vote: isRefused ? 'deny' : 'approve', reasons: [] },
      limits,
      risk: riskOpinion(cell, habits, release),
    };
  }

  decide(release: Release): Decision {
    const count = tally(this.cell, release);
    const { result, tiers, denials, unapproved } = count;
    const needsSwarm = awaitsSwarm(this.cell, release, count);
    const silent = needsSwarm ? [SWARM] : count.silent;
    const hasStandIn = !needsSwarm && verdictOf(release, SWARM)?.vote !== 'approve';
    const refusals = [...this.doorRefusals(release), ...denials];
    const decided = (outcome: Decision['outcome'], reasons: string[]): Decision => ({
      outcome,
      rules: [...ruleOn(this.cell, release).rules],
      tiers: tiers.map(({ name }) => name),
      people: Math.max(
        0,
        ...tiers.map((tier) => (hasStandIn ? peopleWithoutSwarm(tier) : tier.people)),
      ),
      reasons,
    });
    if (refusals.length > 0) return decided('denied', refusals);
    if (result === 'approved') return decided('permitted', []);
    if (silent.length > 0)
      return decided(
        'unknown',
        silent.map((lens) => `it needs a vote of the ${lens} lens`),
      );
    return decided('pending', [
      ...unapproved.map(
        ({ tier, approvers, needed }) =>
          `tier ${tier.name} has ${approvers.size} of ${needed} approvals`,
      ),
      ...release.verdicts.flatMap(({ lens, raise, reasons }) =>
        raise ? reasons.map((reason) => `${lens}: ${reason}`) : [],
      ),
    ]);
  }

  end(
    release: Release,
    isPermitted: boolean,
    { timeMs, observed }: Pick<Ending, 'timeMs' | 'observed'>,
  ): void {
    if (isPermitted) this.habits.notePermit(release);
    // A gateway has carried out what was only observed.
    if (isPermitted || observed) this.budgets.spend(release.id, timeMs);
    else this.budgets.drop(release.id);
  }

  private doorRefusals({ origin, request }: Release): string[] {
    const requester = request.params && signerOf(this.cell, origin);
    if (!requester) return [];
    return this.cell.state.configuration.policy
      .sensitiveParams(subjectOf(requester, request, origin.recordedMs))
      .map((name) => `the parameter ${name} is sensitive, and may travel only as an attachment`);
  }
}

export function verdictsOf(opinions: Opinions, { position }: Release): Verdict[] {
  return Object.entries(opinions).map(([lens, opinion]) => ({ ...opinion, lens, position }));
}

/** A live view of the cell in which only the policy differs. It is for reading. */
export function underPolicy(cell: Cell, policy: Policy): Cell {
  // Or each change of configuration from before a lens of the draft was registered would be denied.
  const lenient = overlay(policy, 'ownLenses', []);
  const configuration = overlay(cell.state.configuration, 'policy', lenient);
  return overlay(cell, 'state', overlay(cell.state, 'configuration', configuration));
}

function overlay<Base extends object, Key extends keyof Base>(
  base: Base,
  key: Key,
  value: Base[Key],
): Base {
  return Object.create(base, { [key]: { value } }) as Base;
}
