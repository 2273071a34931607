import { hostService } from '@aegis/ledger/nest';
import { TetherModule } from './tether.module.ts';

await hostService('tether', TetherModule);
