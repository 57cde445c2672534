import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StandIn } from './stand-ins.ts';

const SECRET_WORD = '(?:auth(?!or)|credential|extraheader|key|pass|secret|token)';
const URL_LOGIN = /(?<=https?:\/\/)[^\s/"<]+@|(?<=:\/\/)[^\s/":<]*:[^\s/"<]+@/g;
const XML_SECRET = new RegExp(`<!--[^]*?-->|<(servers|[\\w.-]{0,80}${SECRET_WORD}[\\w.-]{0,80})>[^]*?</\\1>`, 'gi');
const SECRET_SECTION = /^[ \t]*\[(?:env|credential)\b.*(?:\r?\n(?![ \t]*\[).*)*/gim;
/** With the lines that a backslash adds to it. */
const WHOLE_LINE = /^(?:.*\\\r?\n)*.*/gm;
/** A key of INI, TOML or YAML with all of its value. A URL is no key, and what opens a list or a block must stay. */
const SECRET_SETTING = new RegExp(
  `^[ \\t]*(?!\\w+://)[^\\s=[]{0,200}${SECRET_WORD}[^\\s=]{0,200}(?:[ \\t]*=\\s*|[ \\t]+)(?!""")[^\\s=[{|>]`,
  'i',
);

const withoutSecrets = (path: string, text: string): string =>
  path.endsWith('.xml')
    ? text.replace(XML_SECRET, '')
    : text.replace(SECRET_SECTION, '').replace(WHOLE_LINE, (line) => (SECRET_SETTING.test(line) ? '' : line));

/** Copies of tools' settings without credentials, which a mere `git remote -v` would send to the provider. */
export function scrubSettings(paths: string[], folder: string): StandIn[] {
  return paths.flatMap((path, index) => {
    // One character for each byte, so that all else stays as it is.
    const text = lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'latin1') : '';
    const scrubbed = withoutSecrets(path, text).replace(URL_LOGIN, '');
    if (scrubbed === text) return [];
    const source = join(folder, `config-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(source, scrubbed, 'latin1');
    return { path, source };
  });
}
