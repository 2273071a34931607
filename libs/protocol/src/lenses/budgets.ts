import type { BudgetCharge } from '../events.ts';
import type { Store, Table } from '../store.ts';

/** A window slides in this many steps, which bounds a budget's memory whatever its rate. */
const STEPS_PER_WINDOW = 60;
const SWEEP_INTERVAL_MS = 60_000;

interface Spending {
  windowMs: number;
  /** Oldest first. Each step holds what was spent up to its end. */
  steps: [endMs: number, millionths: string][];
}

/** What each budget has spent, and what open releases have reserved of it. */
export class Budgets {
  private readonly spent: Table<Spending>;
  private readonly charged: Table<{ charges: BudgetCharge[]; reserved: boolean }>;
  private readonly reserved = new Map<string, bigint>();
  private nextSweepMs = 0;

  constructor(store: Store) {
    this.spent = store.table('budget-spending');
    this.charged = store.table('budget-charges');
    for (const { charges, reserved } of this.charged.values())
      if (reserved) this.adjustReserved(charges, 1n);
  }

  /** Spent within the window, plus reserved. */
  used(budget: string, windowMs: number, nowMs: number): bigint {
    let total = this.reserved.get(budget) ?? 0n;
    for (const [endMs, amount] of this.spent.get(budget)?.steps ?? []) {
      if (endMs + windowMs > nowMs) total += BigInt(amount);
    }
    return total;
  }

  /** A denied release reserves nothing, but is still charged if a tier without this veto permits it. */
  charge(release: string, charges: BudgetCharge[], reserve: boolean): void {
    this.drop(release);
    if (charges.length === 0) return;
    this.charged.set(release, { charges, reserved: reserve });
    if (reserve) this.adjustReserved(charges, 1n);
  }

  drop(release: string): void {
    const held = this.charged.get(release);
    if (!held) return;
    if (held.reserved) this.adjustReserved(held.charges, -1n);
    this.charged.delete(release);
  }

  spend(release: string, timeMs: number): void {
    for (const { budget, millionths, window_ms: windowMs } of this.charged.get(release)?.charges ??
      []) {
      const steps =
        this.spent.get(budget)?.steps.filter(([endMs]) => endMs + windowMs > timeMs) ?? [];
      const last = steps.at(-1);
      if (last && timeMs <= last[0]) last[1] = String(BigInt(last[1]) + BigInt(millionths));
      else steps.push([timeMs + Math.ceil(windowMs / STEPS_PER_WINDOW), millionths]);
      this.spent.set(budget, { windowMs, steps });
    }
    this.drop(release);
    if (timeMs >= this.nextSweepMs) this.sweep(timeMs);
  }

  private sweep(timeMs: number): void {
    this.nextSweepMs = timeMs + SWEEP_INTERVAL_MS;
    for (const [budget, { windowMs, steps }] of this.spent.entries()) {
      if (steps.every(([endMs]) => endMs + windowMs <= timeMs)) this.spent.delete(budget);
    }
  }

  private adjustReserved(charges: readonly BudgetCharge[], sign: bigint): void {
    for (const { budget, millionths } of charges) {
      const total = (this.reserved.get(budget) ?? 0n) + sign * BigInt(millionths);
      if (total === 0n) this.reserved.delete(budget);
      else this.reserved.set(budget, total);
    }
  }
}
