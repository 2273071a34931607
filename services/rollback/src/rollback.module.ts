import { Bus, Runtime } from '@aegis/ledger';
import { DECIDER, LedgerModule, provideDecider } from '@aegis/ledger/nest';
import { STATE_WRITERS, unavailable, type RequestOf } from '@aegis/protocol';
import { Inject, Module, type OnModuleInit } from '@nestjs/common';
import { diff, log } from './history.ts';
import { Planner } from './planner.ts';

const READ_WAIT_MS = 1000;

@Module({
  imports: [
    LedgerModule.forService({
      name: 'rollback',
      follows: [],
      unhurried: STATE_WRITERS,
      indexed: true,
    }),
  ],
  providers: [provideDecider(({ cell, parts }) => new Planner(cell, parts.store))],
})
export class RollbackModule implements OnModuleInit {
  constructor(
    @Inject(Runtime) private readonly runtime: Runtime,
    @Inject(Bus) private readonly bus: Bus,
    @Inject(DECIDER) private readonly planner: Planner,
  ) {}

  onModuleInit(): void {
    const { runtime, bus, planner } = this;
    const serve = <Kind extends 'plan' | 'diff' | 'log'>(
      kind: Kind,
      answer: (query: RequestOf<Kind>) => object,
    ): void =>
      bus.serveCall(
        runtime,
        kind,
        async ({ query, height }: { query: RequestOf<Kind>; height: number }) => {
          // An operator must see what capture has already answered.
          const hasRead = (): boolean => runtime.chains.head('signer-aegis')[0] >= height;
          await runtime.until(hasRead, READ_WAIT_MS);
          if (!hasRead()) throw unavailable('rollback has not read that far yet');
          return answer(query);
        },
      );
    serve('plan', (query) => planner.plan(query));
    serve('diff', (query) => diff(runtime.cell, query));
    serve('log', (query) => log(runtime.cell, query));
  }
}
