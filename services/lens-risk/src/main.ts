import { hostService } from '@aegis/ledger/nest';
import { RiskLensModule } from './lens-risk.module.ts';

await hostService('lens-risk', RiskLensModule);
