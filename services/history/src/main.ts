import { hostService } from '@aegis/ledger/nest';
import { HistoryModule } from './history.module.ts';

await hostService('history', HistoryModule);
