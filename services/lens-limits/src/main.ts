import { hostService } from '@aegis/ledger/nest';
import { LimitsLensModule } from './lens-limits.module.ts';

await hostService('lens-limits', LimitsLensModule);
