import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import type { Page } from '../server/contract/common.ts';
import type { Run } from '../server/contract/runs.ts';
import { openEditor } from './support/editor.ts';
import { callTool, cut, fail, fakeModel, hang, say } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { png } from './support/png.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';

const touchOutside = (name: string) => callTool('shell', { command: `touch ${name}`, outside_sandbox: true });
const statuses = async (spool: TestSpool, id: string) =>
  (await spool.api<Page<Run>>(`GET /v1/sessions/${id}/runs`)).items.map(({ status }) => status);

test('an editor sees text, thoughts, plans and diffs, and sees them again after a load', async () => {
  const model = await fakeModel([
    callTool('plan', { items: [{ text: 'Fix it', status: 'done' }] }, { reasoning: 'Plan first.' }),
    callTool('edit', { path: 'é b.txt', old: 'two', new: '2' }),
    callTool('read', { path: 'fenced.md' }),
    say('Fixed.'),
  ]);
  const spool = await startSpool({ model, files: { 'é b.txt': 'one\ntwo', 'fenced.md': '```\n# Hi\n' } });
  const path = join(spool.workspace, 'é b.txt');
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  await editor.create();
  const stop = await editor.prompt(sessionId, [
    { type: 'text', text: 'Fix ' },
    { type: 'resource_link', name: 'b', uri: pathToFileURL(path).href },
    { type: 'text', text: ' as in' },
    { type: 'resource', resource: { uri: 'file:///notes.md#L2:3', text: 'Use digits.' } },
    { type: 'image', mimeType: 'image/png', data: png() },
  ]);
  expect(stop).toEqual({ stopReason: 'end_turn' });
  expect(model.last.lastUserText).toMatch(
    /^Fix @é b.txt as in @\/notes.md#L2:3\s*<file name="\/notes.md#L2:3">\nUse digits.\n/,
  );
  expect(model.last.images).toHaveLength(1);
  expect(editor.text('user_message')).toBe('');

  const second = await openEditor(spool);
  const { sessions } = await second.agent.request('session/list', { cwd: spool.workspace });
  expect(sessions).toMatchObject([{ sessionId, cwd: spool.workspace, title: expect.stringMatching(/^Fix/) }]);
  await second.load(sessionId);
  expect(second.text('user_message')).toMatch(/^Fix @.*\[image\]$/s);
  for (const { text, all } of [editor, second]) {
    expect([text(), text('agent_thought')]).toEqual(['Fixed.', 'Plan first.']);
    expect(all('plan')).toMatchObject([{ entries: [{ content: 'Fix it', status: 'completed' }] }]);
    expect(all('tool_call').map(({ title, kind }) => `${kind}: ${title}`)).toEqual([
      'think: plan',
      'edit: edit é b.txt',
      'read: read fenced.md',
    ]);
    expect(
      all('tool_call_update')
        .filter(({ status }) => status === 'completed')
        .slice(1),
    ).toMatchObject([
      { content: [{ type: 'diff', path, oldText: 'one\ntwo', newText: 'one\n2' }], locations: [{ path, line: 2 }] },
      { content: [{ content: { text: expect.stringMatching(/^````\n.*# Hi\n````$/s) } }] },
    ]);
  }

  model.next(say('From the terminal.'));
  await spool.ask({ id: sessionId }, 'And now?');
  await eventually(() =>
    expect([editor.text('user_message'), editor.text()]).toEqual(['And now?', 'Fixed.From the terminal.']),
  );
});

test('a prompt returns cancelled after a load of its own session, and so does the one behind it', async () => {
  const model = await fakeModel([hang('Thinking about'), say('Still here.')]);
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  const prompts = [editor.prompt(sessionId, 'One'), editor.prompt(sessionId, 'Two')];
  await eventually(() => expect(editor.text()).toBe('Thinking about'));
  await editor.load(sessionId);
  await editor.agent.notify('session/cancel', { sessionId });
  expect(await Promise.all(prompts)).toEqual([{ stopReason: 'cancelled' }, { stopReason: 'cancelled' }]);
  expect(await editor.prompt(sessionId, 'Three')).toEqual({ stopReason: 'end_turn' });
  expect(await statuses(spool, sessionId)).toEqual(['cancelled', 'cancelled', 'done']);
});

test('$/cancel_request cancels the run of that prompt alone', async () => {
  const model = await fakeModel([hang('Thinking about'), say('Third.')]);
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  const prompt = (text: string) => {
    const request = new AbortController();
    const params = { sessionId, prompt: [{ type: 'text' as const, text }] };
    const response = editor.agent.request('session/prompt', params, { cancellationSignal: request.signal });
    return { response, withdraw: () => Promise.resolve(request.abort()).then(() => response) };
  };
  const [first, second, third] = [prompt('One'), prompt('Two'), prompt('Three')];
  await eventually(async () => expect(await statuses(spool, sessionId)).toEqual(['running', 'queued', 'queued']));
  await model.received(1);

  expect(await second.withdraw()).toEqual({ stopReason: 'cancelled' });
  expect(await statuses(spool, sessionId)).toEqual(['running', 'cancelled', 'queued']);
  expect(await first.withdraw()).toEqual({ stopReason: 'cancelled' });
  expect(await third.response).toEqual({ stopReason: 'end_turn' });
});

test('a question is answered in the editor or elsewhere, and outlives the editor', async () => {
  const model = await fakeModel(
    ['denied', 'elsewhere', 'later'].flatMap((name) => [touchOutside(name), say(`${name}.`)]),
  );
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  const asked = (index: number, { questions } = editor) =>
    eventually(() => questions[index] ?? expect.fail('not asked'));

  const denied = editor.prompt(sessionId, 'One');
  const first = await asked(0);
  expect(first.toolCall).toMatchObject({ toolCallId: editor.all('tool_call')[0]?.toolCallId, kind: 'execute' });
  expect(first.toolCall.title).toContain('touch denied');
  first.choose('deny');
  await denied;

  const elsewhere = editor.prompt(sessionId, 'Two');
  const { signal } = await asked(1);
  const { items } = await spool.api<Page<{ id: string }>>('GET /v1/approvals');
  await spool.api(`POST /v1/approvals/${items[0]?.id}`, { decision: 'once' });
  expect(await elsewhere).toEqual({ stopReason: 'end_turn' });
  expect(signal.aborted).toBe(true);

  const later = editor.prompt(sessionId, 'Three');
  (await asked(2)).choose();
  expect(await later).toEqual({ stopReason: 'cancelled' });
  expect(await editor.close()).toBe(0);
  const reopened = await openEditor(spool);
  await reopened.load(sessionId);
  (await asked(0, reopened)).choose('once');
  await eventually(() => expect(reopened.text()).toBe('denied.elsewhere.later.'));
  expect(['denied', 'elsewhere', 'later'].filter((name) => existsSync(join(spool.workspace, name)))).toEqual([
    'elsewhere',
    'later',
  ]);
});

test("a sub-agent's question reaches the editor, and closing the editor leaves the run going", async () => {
  const closed = gate();
  const model = await fakeModel(async ({ lastUserText, afterTools }) => {
    if (!afterTools) return lastUserText === 'Go' ? callTool('agent', { task: 'Touch it' }) : touchOutside('made');
    await closed;
    return say('Done.');
  });
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  editor.prompt(sessionId, 'Go').catch(() => {});
  const question = await eventually(() => editor.questions[0] ?? expect.fail('not asked'));
  expect(question.toolCall).toMatchObject({ toolCallId: editor.all('tool_call')[0]?.toolCallId, kind: 'execute' });
  question.choose('once');
  await model.received(3);
  await editor.close();
  closed.open();
  await eventually(async () => expect(await statuses(spool, sessionId)).toEqual(['done']));
});

test("modes, models and the editor's MCP servers reach the session, and bad ones are refused", async () => {
  const model = await fakeModel([say('One.'), hang(), say('Two.')], { prefixBreaks: 1 });
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const args = [join(import.meta.dirname, 'support/mcp-server.mjs'), 'docs', 'lookup'];
  const { sessionId, modes, configOptions } = await editor.create([
    { name: 'My docs', command: process.execPath, args, env: [] },
  ]);
  expect(modes?.currentModeId).toBe('workspace-write');
  expect(configOptions?.[1]).toMatchObject({ category: 'model', currentValue: 'fake/model' });
  await editor.prompt(sessionId, 'Hello');
  expect(model.last.tools.join()).toMatch(/My-docs.*lookup/);

  const set = (configId: string, value: string) =>
    editor.agent.request('session/set_config_option', { sessionId, configId, value });
  await expect(set('mode', 'root')).rejects.toThrow(/permissions/);
  await expect(set('model', 'nowhere/model')).rejects.toThrow(/nowhere/);
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'read-only' });
  await set('model', 'fake/other');
  // The choices must outlast a prompt that is cancelled before it starts.
  const other = await spool.send({ id: sessionId }, 'From elsewhere');
  await model.received(2);
  const dropped = editor.prompt(sessionId, 'Dropped');
  await editor.agent.notify('session/cancel', { sessionId });
  await dropped;
  await spool.api(`POST /v1/runs/${other.id}/cancel`, {});
  await editor.prompt(sessionId, 'Again');
  expect(await spool.api(`GET /v1/sessions/${sessionId}/pin`)).toMatchObject({
    config: { model: 'fake/other', permissions: 'read-only' },
  });
});

test('a prompt rides out a retry and a crash, and a failure says what to do', async () => {
  const model = await fakeModel([
    cut('Half'),
    say('Half and whole.'),
    hang('Before'),
    say('After.'),
    fail(400, { error: { message: 'No such model' } }),
  ]);
  const spool = await startSpool({ model });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  await editor.prompt(sessionId, 'One');
  expect(editor.text()).toMatch(/^Half\n\n> .*Trying again.\n\nHalf and whole.$/);

  const crashed = editor.prompt(sessionId, 'Two');
  await eventually(() => expect(editor.text()).toMatch(/Before$/));
  await spool.kill();
  expect(await crashed).toEqual({ stopReason: 'end_turn' });
  expect(editor.text()).toMatch(/Before\n\n> The reply starts over.\n\nAfter.$/);

  await expect(editor.prompt(sessionId, 'Three')).rejects.toThrow(/No such model/);
  await expect(editor.prompt(sessionId, ' ')).rejects.toThrow(/empty/);
  await expect(editor.load('0000')).rejects.toMatchObject({ code: -32002 });
});

test('what an editor is told is what happens: commands, overwrites, refusals and separate messages', async () => {
  const model = await fakeModel([
    say('', { stop: 'refused' }),
    callTool('write', { path: 'a.txt', content: 'two' }),
    touchOutside('\u202egpj.sh'),
  ]);
  const spool = await startSpool({ model, files: { 'a.txt': 'one' } });
  const editor = await openEditor(spool);
  const { sessionId } = await editor.create();
  // The stop reason `refusal` would have the editor drop a prompt that the model is still shown.
  await expect(editor.prompt(sessionId, 'One')).rejects.toThrow(/declined/);
  editor.prompt(sessionId, 'Two').catch(() => {});
  const { toolCall, options } = await eventually(() => editor.questions[0] ?? expect.fail('not asked'));
  expect(model.last.raw).toContain('One');
  expect(toolCall.title).toContain('touch \\u{202e}gpj.sh');
  expect(JSON.stringify([toolCall.title, toolCall.content, options])).not.toContain('\u202e');
  expect(editor.all('tool_call')[0]?.content, 'no diff of a new file').toMatchObject([{ type: 'content' }]);

  await editor.load(sessionId);
  expect(new Set(editor.all('user_message_chunk').map(({ messageId }) => messageId)).size).toBe(2);
});
