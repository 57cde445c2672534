import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StandIn } from './stand-ins.ts';

const SECRET_WORD = '(?:auth(?!or\\b)|credential|extraheader|key|pass|secret|token)';

/** For INI, TOML, YAML and XML alike. They take too much rather than too little, and leave a file that still parses. */
const CREDENTIALS = [
  /(?<=https?:\/\/)[^\s/"<]+@|(?<=:\/\/)[^\s/":<]*:[^\s/"<]+@/g,
  /^[ \t]*\[(?:env|credential)\b.*(?:\r?\n(?![ \t]*\[).*)*/gim,
  new RegExp(`^[ \\t]*[^\\s=[<]*${SECRET_WORD}[\\w."-]*[ \\t=:](?:.*\\\\\\r?\\n)*.*`, 'gim'),
  new RegExp(`<(servers|[\\w.-]{0,80}${SECRET_WORD}[\\w.-]{0,80})>[^]*?</\\1>`, 'gi'),
];

/** Copies of tools' settings without credentials, which a mere `git remote -v` would send to the provider. */
export function scrubSettings(paths: string[], folder: string): StandIn[] {
  return paths.flatMap((path, index) => {
    // One character for each byte, so that all else stays as it is.
    const text = lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'latin1') : '';
    const scrubbed = CREDENTIALS.reduce((rest, credential) => rest.replace(credential, ''), text);
    if (scrubbed === text) return [];
    const source = join(folder, `config-${index}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(source, scrubbed, 'latin1');
    return { path, source };
  });
}
