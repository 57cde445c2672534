import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../sdk/error.ts';
import { Daemon, type JsonObject, SpoolError } from '../../sdk/index.ts';
import { ownProgram } from '../../sdk/version.ts';
import { readTextFile } from '../input.ts';

const EXAMPLE = join(ownProgram, '../../examples/courier');
const STORED_KEYS = 'auth.json';

/** A state folder with a daemon of its own, and a copy of the example project. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'spool-demo-')));
  readonly project = join(this.root, 'courier');
  // SPOOL_URL would name the user's daemon, which the demo must never kill.
  readonly daemon = new Daemon({ env: { ...process.env, SPOOL_HOME: join(this.root, 'state'), SPOOL_URL: '' } });

  async furnish(config: JsonObject): Promise<void> {
    const { stringify } = await import('smol-toml');
    cpSync(EXAMPLE, this.project, { recursive: true });
    mkdirSync(this.daemon.home, { mode: 0o700 });
    writeFileSync(join(this.daemon.home, 'config.toml'), stringify(config), { mode: 0o600 });
  }

  /** Takes the providers and keys of the user's state folder. Its other settings, such as a fixed port, would clash. */
  async furnishFrom(home: string, model: string): Promise<void> {
    const { providers, models } = await readConfig(join(home, 'config.toml'));
    await this.furnish({ model, providers, models });
    // A link leaves no copy of a key behind, even if the demo is killed.
    if (existsSync(join(home, STORED_KEYS))) symlinkSync(join(home, STORED_KEYS), join(this.daemon.home, STORED_KEYS));
  }

  async remove(): Promise<void> {
    const running = await this.daemon.find();
    if (running) await this.daemon.stop(running);
    rmSync(this.root, { recursive: true, force: true });
  }
}

async function readConfig(file: string): Promise<JsonObject> {
  if (!existsSync(file)) return {};
  const { parse } = await import('smol-toml');
  const text = await readTextFile(file);
  try {
    return parse(text);
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new SpoolError('invalid_config', `${file}: ${cause}`, 'Correct the file; `spool doctor` names the line.');
  }
}
