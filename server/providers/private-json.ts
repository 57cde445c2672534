import { existsSync, realpathSync } from 'node:fs';
import type * as z from 'zod';
import { configError, readTypedFile, stampOf } from '../config/parse.ts';
import { writePrivateFile } from '../store/private-file.ts';
import { parseJson } from './json.ts';

/** An owner-only file of credentials, as it is at each call. It is parsed only when it has changed. */
export class PrivateJson<Content> {
  private last: { stamp: string; content: Content } | undefined;

  constructor(
    private readonly path: string,
    private readonly schema: z.ZodType<Content>,
    /** The command that makes it anew. */
    private readonly login = 'spool auth login PROVIDER',
  ) {}

  read(): Content | undefined {
    const stamp = stampOf(this.path);
    if (!stamp) return undefined;
    if (this.last?.stamp === stamp) return this.last.content;
    const parsed = this.schema.safeParse(parseJson(readTypedFile(this.path) ?? ''));
    // The parser's own message could quote a key.
    if (!parsed.success) {
      throw configError(this.path, 'it is damaged.', `Remove it, then run \`${this.login}\` again.`);
    }
    this.last = { stamp, content: parsed.data };
    return parsed.data;
  }

  write(content: Content): void {
    this.last = undefined;
    // Through a link, as the demo makes: a refresh token works once, so the file that is linked to needs the new one.
    writePrivateFile(
      existsSync(this.path) ? realpathSync(this.path) : this.path,
      `${JSON.stringify(content, null, 2)}\n`,
    );
  }
}
