import { CliError } from '../errors.ts';
import type { Verifier } from './verifier.ts';

export const verifyReportFile: Verifier = () =>
  Promise.reject(new CliError('unknown_format', 'this version cannot verify a report'));
