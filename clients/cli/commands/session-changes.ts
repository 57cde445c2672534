import type { Command } from 'commander';
import type { Session } from '../../sdk/index.ts';
import type { Cli } from '../cli.ts';

export function registerChanges(_group: Command, _cli: Cli): void {}
export const howToMerge = (_session: Session): string => '';
