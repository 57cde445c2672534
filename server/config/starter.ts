import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readTypedFile } from './parse.ts';

const SOURCE_FOLDERS = ['src', 'lib', 'app', 'server', 'pkg', 'internal'];

/** The first whose file the project has, with that text in it, gives the test command. */
const TEST_COMMANDS: [file: string, holds: RegExp, command: string[]][] = [
  ['package.json', /"test"\s*:\s*"(?!echo)/, ['npm', 'test']],
  ['Cargo.toml', /./, ['cargo', 'test']],
  ['go.mod', /./, ['go', 'test', './...']],
  ['pyproject.toml', /pytest/, ['pytest']],
  ['Makefile', /^test:/m, ['make', 'test']],
];

/** A first spool.toml that fits what is in the workspace. */
export function starterProject(root: string, model: string): string {
  const path = SOURCE_FOLDERS.find((folder) => existsSync(join(root, folder))) ?? '.';
  const command = TEST_COMMANDS.find(([file, holds]) => holds.test(readTypedFile(join(root, file)) ?? ''))?.[2];
  const tests = `
# Runs first: a review is paid for only once this passes. It needs \`spool trust\`.
[artifacts.code.evals.tests]
kind = "command"
command = ${JSON.stringify(command)?.replaceAll('","', '", "')}
`;
  return `# Commit this file. Teammates who review with the same model can share verdicts.
model = ${JSON.stringify(model)}

# \`spool verify\` checks each artifact, and again only when it changes.
[artifacts.code]
path = "${path}"
${command ? tests : ''}
[artifacts.code.evals.review]
kind = "agent"
instruction = "Review {code} for bugs, data loss and security faults. Ignore style."
`;
}
