import { hostService } from '@aegis/ledger/nest';
import { QuorumModule } from './quorum.module.ts';

await hostService('quorum', QuorumModule);
