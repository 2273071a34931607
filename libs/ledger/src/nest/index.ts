export { hostApplication, hostService } from './host.ts';
export { DECIDER, LedgerModule, provideDecider } from './ledger.module.ts';
export { LedgerTransport } from './ledger-transport.ts';
