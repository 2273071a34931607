import { hostService } from '@aegis/ledger/nest';
import { CortexSignerModule } from './signer-cortex.module.ts';

await hostService('signer-cortex', CortexSignerModule);
