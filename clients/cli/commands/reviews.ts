import type { Command } from 'commander';
import type { Cli } from '../cli.ts';

export function registerReviews(_program: Command, _cli: Cli): void {}
export async function waitForVerification(_cli: Cli, _id: string): Promise<void> {}
export async function cancelVerification(_cli: Cli, _id: string): Promise<void> {}
