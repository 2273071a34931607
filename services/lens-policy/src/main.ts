import { hostService } from '@aegis/ledger/nest';
import { PolicyLensModule } from './lens-policy.module.ts';

await hostService('lens-policy', PolicyLensModule);
