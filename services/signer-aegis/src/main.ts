import { hostService } from '@aegis/ledger/nest';
import { AegisSignerModule } from './signer-aegis.module.ts';

await hostService('signer-aegis', AegisSignerModule);
