import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { Pin } from '../contract/settings.ts';
import { randomId, sha256 } from '../store/hash.ts';
import type { ToolContext } from '../tools/tool.ts';
import { WHOLE_PROJECT } from './inputs.ts';
import type { Parts } from './parts.ts';
import type { Lookup } from './sight.ts';

const CIPHER = 'aes-256-gcm';

const Calls = z.array(z.tuple([z.string(), z.string(), z.string()]));

/**
 * A reviewer's tool calls, each with the hash of its result. A search can quote the files, so they are encrypted
 * with the hash of the diff: a teammate who has the same diff can read them, and the team store cannot.
 */
export function seal(lookups: Lookup[], diffHash: string): string {
  const calls = lookups.map(({ call, text }) => [call.name, call.arguments, sha256(text)]);
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, Buffer.from(diffHash, 'hex'), nonce);
  const body = Buffer.concat([cipher.update(JSON.stringify(calls)), cipher.final()]);
  return [nonce, cipher.getAuthTag(), body].map((bytes) => bytes.toString('base64')).join(' ');
}

function unseal(sealed: string, diffHash: string): z.infer<typeof Calls> | undefined {
  const [nonce = '', tag = '', body = ''] = sealed.split(' ');
  try {
    const decipher = createDecipheriv(CIPHER, Buffer.from(diffHash, 'hex'), Buffer.from(nonce, 'base64'));
    decipher.setAuthTag(Buffer.from(tag, 'base64'));
    return Calls.parse(JSON.parse(decipher.update(body, 'base64', 'utf8') + decipher.final('utf8')));
  } catch {
    return undefined;
  }
}

/** Makes the tool calls of earlier reviews again, on one snapshot, to learn whether their verdicts carry over. */
export class Replay {
  private readonly holder = randomId();
  private readonly results = new Map<string, string>();

  /** Only the tools of `pin` can be called, whatever a teammate's record names. */
  constructor(
    private readonly parts: Parts,
    private readonly tree: string,
    private readonly pin: Pin | undefined,
  ) {}

  async holds(sealed: string | undefined, diffHash: string): Promise<boolean> {
    const calls = sealed && unseal(sealed, diffHash);
    if (!calls) return false;
    for (const [name, json, result] of calls) if ((await this.resultOf(name, json)) !== result) return false;
    return true;
  }

  close(): void {
    this.parts.checkouts.release(this.holder);
  }

  private async resultOf(name: string, json: string): Promise<string> {
    const { checkouts, toolbox } = this.parts;
    const known = this.results.get(`${name} ${json}`);
    if (known) return known;
    const workspace = await checkouts.hold(this.holder, this.tree, WHOLE_PROJECT);
    // Tools that only read use nothing else of a context.
    const context = { workspace, pin: this.pin, signal: new AbortController().signal } as ToolContext;
    const result = sha256((await toolbox.run({ id: '', name, arguments: json }, context)).text);
    this.results.set(`${name} ${json}`, result);
    return result;
  }
}
