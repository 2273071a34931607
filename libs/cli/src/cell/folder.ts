import { existsSync } from 'node:fs';
import { cellPaths, type CellPaths } from '@aegis/cell';
import { noCell } from '../connection.ts';
import type { Context } from '../context.ts';

export function existingCell(context: Context): CellPaths {
  const paths = cellPaths(context.dir);
  if (!existsSync(paths.connectionFile)) throw noCell(context);
  return paths;
}
