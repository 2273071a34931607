import { CliError } from '../errors.ts';
import type { Verifier } from './verifier.ts';

export const verifyExportFile: Verifier = () =>
  Promise.reject(new CliError('unknown_format', 'this version cannot verify an export'));

export const verifyDossierFile: Verifier = () =>
  Promise.reject(new CliError('unknown_format', 'this version cannot verify a dossier'));
