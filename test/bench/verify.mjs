// Times verifications over HTTP: node test/bench/verify.mjs [FILES...]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const program = join(import.meta.dirname, '../../dist/spool.js');
const root = mkdtempSync(join(tmpdir(), 'spool-bench-'));
const home = join(root, 'state');
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 100_000];

let thinkingMs = 0;
const model = createServer(async (request, response) => {
  const usage = { prompt_tokens: Math.ceil((await text(request)).length / 4), completion_tokens: 5 };
  await delay(thinkingMs);
  const choices = [{ index: 0, delta: { content: '{"verdict":"GREEN"}' }, finish_reason: 'stop' }];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`data: ${JSON.stringify({ choices, usage })}\n\ndata: [DONE]\n\n`);
}).listen(0, '127.0.0.1');
await once(model, 'listening');

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const provider = `wire = "chat"\nbase_url = "http://127.0.0.1:${model.address().port}/v1"`;
write(join(home, 'config.toml'), `model = "local/model"\n[providers.local]\n${provider}\n`);
const daemon = spawn(process.execPath, [program, 'daemon', 'run'], {
  env: { PATH: process.env.PATH, HOME: root, SPOOL_HOME: home },
  stdio: 'ignore',
});

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'gc.auto=0', ...args], { cwd });

function project(name, evals, files, content) {
  const workspace = join(root, name);
  for (let file = 0; file < files; file++) write(join(workspace, `a${file % evals}/${file}.txt`), content(file));
  const declare = (_, n) =>
    `[artifacts.a${n}]\npath = "a${n}"\n[artifacts.a${n}.evals.review]\nkind = "agent"\ninstruction = "Check it."\n`;
  write(join(workspace, 'spool.toml'), Array.from({ length: evals }, declare).join(''));
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Start']])
    git(workspace, ...args, ...(args[0] === 'add' ? [] : ['-q']));
  return workspace;
}

async function verify(workspace, more) {
  const { url, token } = JSON.parse(readFileSync(join(home, 'daemon.json'), 'utf8'));
  const response = await fetch(`${url}/v1/verifications?wait=true`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ workspace, ...more }),
  });
  const verification = await response.json();
  if (verification.status !== 'GREEN') throw new Error(JSON.stringify(verification).slice(0, 1000));
  return verification;
}

/** The median time of each piece of work, taking turns. */
async function medians(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      await work(round);
      times[index].push(performance.now() - start);
    }
  }
  return times.map((each) => Math.round(each.sort((a, b) => a - b)[rounds >> 1]));
}

try {
  while (!existsSync(join(home, 'daemon.json'))) await delay(20);

  const long = project('long', 1, 1, () =>
    Array.from({ length: 2000 }, (_, n) => `const value${n} = compute(${n});\n`).join(''),
  );
  const full = await verify(long);
  write(join(long, 'a0/0.txt'), readFileSync(join(long, 'a0/0.txt'), 'utf8').replace('(1000)', '(1001)'));
  const again = await verify(long);
  console.log(`Input tokens, 2,000 lines: ${full.usage.inputTokens}; after a one-line fix: ${again.usage.inputTokens}`);

  const sixteen = project('sixteen', 16, 160, (file) => `file ${file}\n`);
  thinkingMs = 1000;
  console.log(`16 reviews, each waiting 1 s: ${await medians(5, () => verify(sixteen, { force: true }))} ms`);
  thinkingMs = 0;

  for (const files of sizes) {
    const workspace = project(`tree${files}`, 200, files, (file) => `file ${file} of ${files}\n`);
    const [first] = await medians(1, () => verify(workspace));
    const [status, unchanged] = await medians(
      21,
      () => git(workspace, 'status'),
      () => verify(workspace),
    );
    const [edited] = await medians(5, (round) => {
      write(join(workspace, 'a0/0.txt'), `edit ${round}\n`);
      return verify(workspace);
    });
    console.log(
      `${files} files, 200 evals: first ${first} ms; nothing changed ${unchanged} ms (git status ${status} ms); one edit ${edited} ms`,
    );
  }
} finally {
  daemon.kill();
  await once(daemon, 'exit');
  model.close();
  rmSync(root, { recursive: true, force: true });
}
