import { hostService } from '@aegis/ledger/nest';
import { LensSwarmModule } from './lens-swarm.module.ts';

await hostService('lens-swarm', LensSwarmModule);
