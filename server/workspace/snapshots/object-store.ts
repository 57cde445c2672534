import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { randomId } from '../../store/hash.ts';
import { writePrivateFile } from '../../store/private-file.ts';
import { type GitOptions, git, terminated } from '../git.ts';
import type { TreeEntry } from './snapshot-types.ts';

const CONFIG = `[core]
  repositoryFormatVersion = 0
  sharedRepository = 0600
  compression = 1
  fsync = objects
  fsyncMethod = batch
  quotePath = false
  protectNTFS = false
[pack]
  threads = 1
  windowMemory = 64m
`;

/** These outrank every .gitattributes, so bytes go in and come out as they are. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff\n';

export interface StoreOptions extends GitOptions {
  workTree?: string;
  index?: string;
}

/** The private git repository that holds every snapshot. It has objects and indexes, and no refs. */
export class ObjectStore {
  private created: Promise<void> | undefined;
  private readonly writers = new Set<Promise<unknown>>();
  private sweep: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {}

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  async git(args: string[], { workTree, index, env, ...options }: StoreOptions = {}): Promise<Buffer> {
    await this.ready();
    const place = workTree ? ['-C', workTree, `--work-tree=${workTree}`] : ['--bare'];
    const own = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', ...(index && { GIT_INDEX_FILE: index }) };
    return git([`--git-dir=${this.folder}`, ...place, ...args], { ...options, env: { ...own, ...env } });
  }

  /** Makes the repository, and clears away what a killed daemon left half written. */
  ready(): Promise<void> {
    this.created ??= this.create().catch((error) => {
      this.created = undefined;
      throw error;
    });
    return this.created;
  }

  /** Makes again whatever part of the repository was removed while the daemon ran. */
  async repair(): Promise<void> {
    for (const name of ['objects/pack', 'refs', 'info', 'indexes', 'kept', 'scratch']) {
      await mkdir(this.path(name), { recursive: true, mode: 0o700 });
    }
    writePrivateFile(this.path('config'), CONFIG);
    writePrivateFile(this.path('info/attributes'), ATTRIBUTES);
    writePrivateFile(this.path('HEAD'), 'ref: refs/heads/none\n');
  }

  /** Work that adds objects. Any number run at once, but none during a sweep. Never nest it. */
  writing<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.sweep.then(() => this.ready()).then(work);
    const forget = () => this.writers.delete(result);
    this.writers.add(result);
    result.then(forget, forget);
    return result;
  }

  /** Work that removes objects, alone. */
  sweeping<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = Promise.allSettled([this.sweep, ...this.writers])
      .then(() => this.ready())
      .then(work);
    this.sweep = result.catch(() => {});
    return result;
  }

  async withScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    await this.ready();
    const folder = this.path('scratch', randomId());
    await mkdir(folder, { mode: 0o700, recursive: true });
    return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
  }

  /** Lends `work` an index of exactly these files, whose blobs are stored already. */
  withIndexOf<Result>(files: readonly TreeEntry[], work: (index: string) => Promise<Result>): Promise<Result> {
    return this.withScratch(async (folder) => {
      const index = join(folder, 'index');
      const input = terminated(files.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}`));
      await this.git(['update-index', '-z', '--index-info'], { index, input });
      return work(index);
    });
  }

  compose(files: readonly TreeEntry[]): Promise<string> {
    return this.withIndexOf(files, (index) => this.writeTree(index));
  }

  async writeTree(index: string): Promise<string> {
    return (await this.git(['write-tree'], { index })).toString().trim();
  }

  /** The size of each object that the store has. `env` may name another object folder to look in too. */
  async sizes(hashes: string[], env?: GitOptions['env']): Promise<Map<string, number>> {
    const format = '--batch-check=%(objectname) %(objectsize)';
    const output = await this.git(['cat-file', '--buffer', format], { input: terminated(hashes, '\n'), env });
    return new Map(
      [...output.toString().matchAll(/^(\w+) (\d+)$/gm)].map(([, hash = '', size]) => [hash, Number(size)]),
    );
  }

  async removeTemporaries(): Promise<void> {
    for (const folder of ['objects', 'objects/pack']) {
      await this.removeFrom(folder, (name) => /^\.?tmp[_-]/.test(name));
    }
  }

  async removeFrom(folder: string, unwanted: (name: string) => boolean): Promise<void> {
    for (const name of (await readdir(this.path(folder))).filter(unwanted)) {
      await rm(this.path(folder, name), { recursive: true, force: true });
    }
  }

  private async create(): Promise<void> {
    await rm(this.path('scratch'), { recursive: true, force: true });
    await this.repair();
    await this.removeTemporaries();
  }
}
