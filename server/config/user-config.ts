import { EventEmitter } from 'node:events';
import { type FSWatcher, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { SpoolError } from '../contract/errors.ts';
import { checkConfig, parseToml, readTypedFile, stampOf } from './parse.ts';
import { UserConfig } from './schema.ts';

/** config.toml, as it is at each call. `change` fires when a valid edit is first seen. */
export class UserConfigFile extends EventEmitter<{ change: [] }> {
  readonly path: string;
  private isFresh = false;
  private stamp: string | undefined;
  private lastValid: UserConfig | undefined;
  private error: SpoolError | undefined;
  private watcher: FSWatcher | undefined;

  constructor(private readonly home: string) {
    super();
    this.path = join(home, 'config.toml');
  }

  /** Throws while the file is invalid. For making anything new. */
  current(): UserConfig {
    const config = this.latestValid();
    if (this.error || !config) throw this.error;
    return config;
  }

  /** What running work goes on with, so that a broken edit does not stop it. */
  latestValid(): UserConfig | undefined {
    this.refresh();
    return this.lastValid;
  }

  problem(): SpoolError | undefined {
    this.refresh();
    return this.error;
  }

  private refresh(): void {
    // One run asks a dozen times within a tick, and whoever edits the file and then calls comes in a later one.
    if (this.isFresh) return;
    this.isFresh = true;
    process.nextTick(() => {
      this.isFresh = false;
    });
    const stamp = stampOf(this.path);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    try {
      this.lastValid = checkConfig(UserConfig, parseToml(readTypedFile(this.path) ?? '', this.path), this.path);
      this.error = undefined;
      this.watcher?.close();
      this.watcher = undefined;
      queueMicrotask(() => this.emit('change'));
    } catch (error) {
      if (!(error instanceof SpoolError)) throw error;
      this.error = error;
      // Runs may be waiting for the repair, with no client around to notice it.
      this.watcher ??= watch(this.home, { persistent: false }, () => this.isSaved() && this.refresh());
    }
  }

  /** In the middle of a save it is empty or gone, which would pass for a valid config with no providers. */
  private isSaved(): boolean {
    return !!statSync(this.path, { throwIfNoEntry: false })?.size;
  }
}
