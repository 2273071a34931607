import { hostService } from '@aegis/ledger/nest';
import { RollbackModule } from './rollback.module.ts';

await hostService('rollback', RollbackModule);
