import { hostService } from '@aegis/ledger/nest';
import { CustodyModule } from './custody.module.ts';

await hostService('custody', CustodyModule);
