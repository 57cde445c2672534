import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from './support/files.ts';
import { eventually } from './support/spool.ts';
import { callStore, TestTeam } from './support/team.ts';

const checkout = join(import.meta.dirname, '..');

/** The package as npm installs it. In the checkout, a bundle would also find every devDependency. */
function install(): string {
  const folder = scratchFolder();
  const { files, dependencies, bin } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  const filter = (path: string) => !files.includes(`!${path.slice(checkout.length + 1)}`);
  for (const name of ['package.json', ...files.filter((each: string) => !each.startsWith('!'))])
    cpSync(join(checkout, name), join(folder, name), { recursive: true, filter });
  for (const name of Object.keys(dependencies)) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(checkout, 'node_modules', name), link);
  }
  return join(folder, bin.spool);
}

test('the team store serves with only the packages that an installation has', async () => {
  const team = await TestTeam.create();
  const { output } = team.operator.spawnCli(['team', 'serve', '--port', '0', '--json'], { program: install() });
  await eventually(() => expect(output.stdout).toContain('}'));
  const { url, error } = JSON.parse(output.stdout);

  expect(error).toBeUndefined();
  expect(await callStore(`${url}/v1/whoami`, await team.token('ada'))).toMatchObject({ status: 200, name: 'ada' });
});
