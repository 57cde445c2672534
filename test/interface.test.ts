// The names that scripts, editors and config files rely on. One may be added here, and never changed or removed.
import { expect, test } from 'vitest';
import { Usage } from '../server/contract/common.ts';
import { Transition, TransitionKind } from '../server/contract/context.ts';
import {
  Check,
  CheckStatus,
  Finding,
  Pruned,
  Source,
  Verification,
  VerifyRequest,
} from '../server/contract/reviews.ts';
import { routes } from '../server/contract/routes.ts';
import { Run, SendRequest } from '../server/contract/runs.ts';
import { CreateSessionRequest, Session, Summary } from '../server/contract/sessions.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { startSpool, TestSpool } from './support/spool.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

test('every command and flag keeps its name', async () => {
  const spool = new TestSpool();
  const settings = '--model --permissions --profile -c';
  const verifying = '--force --dry-run --reuse-only --commit --max-cost --detach --format';
  const offered = {
    '': `-C --json run chat session queue wait cancel approvals approve deny verify review findings fix dismiss signoff
      init trust config auth models backup prune doctor daemon open acp mcp demo team`,
    run: `${settings} --detach --lockfile --worktree --image --output-schema`,
    session: 'send list search watch export rm move show fork lock context compact reset exclude diff undo',
    'session send': '--busy --detach --model',
    'session show': '--summary',
    'session fork': `${settings} --at`,
    'session lock': '--diff',
    verify: verifying,
    review: `${verifying} --base --staged`,
    dismiss: '--reason',
    config: 'show',
    prune: '--dry-run',
    daemon: 'start stop restart status logs run install',
    team: 'serve token login status push',
    'team serve': '--port',
    'team token': 'create list revoke',
    'team token create': '--scopes',
  };
  for (const [command, names] of Object.entries(offered)) {
    const { stdout } = await spool.cli([...words(command).filter(Boolean), '--help']);
    const terms = [...stdout.matchAll(/^ {2}([\w-]+)(?:, (--[\w-]+))?/gm)].flatMap((term) => term.slice(1));
    expect(terms, command).toEqual(expect.arrayContaining(words(names)));
  }
});

test('every route, field and stated value keeps its name', () => {
  const under = (start: string, ends: string) => words(ends).map((end) => `${start}/${end}`);
  expect(Object.keys(routes)).toEqual(
    expect.arrayContaining([
      ...under('GET /v1', 'health openapi.json doctor sessions sessions/:id runs runs/:id events approvals'),
      ...under('POST /v1', 'sessions runs/:id/cancel approvals/:id verifications'),
      ...under('GET /v1/sessions/:id', 'runs events summary lockfile context transitions diff'),
      ...under('POST /v1/sessions/:id', 'runs fork compact reset undo'),
      ...['DELETE /v1/sessions/:id', 'GET /v1/verifications/:id'],
    ]),
  );
  for (const [schema, names] of [
    [CreateSessionRequest, 'workspace config profile lockfile'],
    [SendRequest, 'input busy config env'],
    [VerifyRequest, 'workspace select config env force dryRun reuseOnly'],
    [Session, 'id reference workspace title model parentId forkedFrom createdAt lastSeq usage'],
    [Summary, 'steps followUps usage toolCalls durationMs'],
    [Run, 'id sessionId number status answer error usage filesChanged'],
    [Usage, 'inputTokens outputTokens cacheReadTokens cacheWriteTokens reasoningTokens costUsd'],
    [Transition, 'version kind sessionId runId step triggeredAt trigger stallCount checkpoints boundarySeq'],
    [Verification, 'id status checks usage saved'],
    [Check, 'id eval status source key sessionId reference result findings usage'],
    [Finding, 'id priority path line title detail'],
    [Pruned, 'removedSessions dryRun'],
    [TransitionKind, 'compaction compaction_reset stall_reset manual_reset model_switch settings_change repair'],
    [CheckStatus, 'QUEUED RUNNING GREEN RED ERROR BLOCKED WAITING UNREVIEWED'],
    [Source, 'executed reused joined team'],
  ] as const) {
    expect('shape' in schema ? Object.keys(schema.shape) : schema.options).toEqual(
      expect.arrayContaining(words(names)),
    );
  }
});

test('every config key and tool keeps its name', async () => {
  const model = await fakeModel([say('ok')]);
  const spool = await startSpool();
  writeFiles(spool.home, {
    'skills/a/SKILL.md': 'A skill.',
    'config.toml': `
      model = "local/org/qwen3"
      effort = "medium"
      instructions = "Base."
      developer_instructions = "More."
      permissions = "workspace-write"
      deny_read = ["**/.env"]
      models."local/org/qwen3" = { context_window = 32768, instructions = "Its own." }
      queue.max_concurrent = 16
      budget = { max_steps = 200, max_cost_usd = 10, max_tokens = 100000, timeout = "30m" }
      sandbox.allow_hosts = []
      agents = { max_concurrent = 6, max_depth = 1, timeout = "5m" }
      features = { agents_md = true, skills = true, subagents = true }
      sessions = { save_reviews = true, max_bytes = 1073741824, target_bytes = 805306368 }
      lockfile = { export_dir = "locks", allow_version_mismatch = false, save_model_defaults = true }
      daemon = { host = "127.0.0.1", port = 7777 }
      [context]
      compact_at = 0.85
      compact_prompt = "Sum up."
      reset = "on_stall"
      stall_threshold = 2
      checkpoint_files = ["NOTES.md"]
      [profiles.unused.mcp_servers]
      near = { command = ["docs-server"], env = { A = "b" }, allow = ["search"] }
      far = { url = "http://127.0.0.1:1/mcp", headers = { A = "b" } }
      [providers.local]
      wire = "chat"
      base_url = "${model.url}"
      api_key_env = "LOCAL_KEY"
      max_concurrent = 1
      idle_timeout = "1m"
      max_retries = 2
      headers = { x-team = "a" }`,
  });
  writeFiles(spool.workspace, {
    'notes/a.md': 'a',
    'spec.md': 'b',
    'spool.toml': `
      profiles.fast.effort = "low"
      artifacts.spec.path = "spec.md"
      [artifacts.notes]
      path = "notes"
      include = ["*.md"]
      exclude = ["old.md"]
      evals.legal.kind = "human"
      evals.lint = { kind = "command", command = ["ls", "{notes}"], inputs = ["spec"], timeout = "1m", mutex = "a" }
      [artifacts.notes.evals.review]
      kind = "agent"
      instruction = "Check {notes} against {spec}."
      red_at = "P1"
      pass_schema = { type = "object", required = ["covered"] }
      fail_schema = { type = "object" }
      model = "local/org/qwen3"
      profile = "fast"
      budget.max_steps = 5`,
  });
  const env = { LOCAL_KEY: 'key' };

  expect(await spool.cli(['run', 'hi'], { env })).toEqual({ code: 0, stdout: 'ok\n', stderr: '' });
  expect(model.last).toMatchObject({ model: 'org/qwen3', headers: { 'x-team': 'a' } });
  expect(model.last.tools).toEqual(
    expect.arrayContaining(words('read list glob grep edit write shell plan recall skill agent')),
  );
  expect((await spool.cli(['verify', '--dry-run'], { env })).stdout).toContain('notes/review');
});
