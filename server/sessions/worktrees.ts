import type { Environment } from '../contract/common.ts';
import type { Pin } from '../contract/settings.ts';
import type { Place } from './session-table.ts';

export class Worktrees {
  constructor(_parts: object) {}

  /** Makes a worktree and gives its place to `use`. If that throws, the worktree is removed again. */
  async create<Result>(
    _place: Place,
    _pin: Pin,
    _env: Environment | undefined,
    _use: (own: Place) => Result,
  ): Promise<Result> {
    throw new Error('Worktrees are not built.');
  }
}
