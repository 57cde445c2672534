// Spool, through its REST API, with each session's event stream attached as a client would have it.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectRoot, put } from '../lib/files.mjs';
import { http, lines, open } from '../lib/messages.mjs';
import { end, launch } from '../lib/processes.mjs';

/** SPOOL_BIN names another build, to compare two. */
export const program = process.env.SPOOL_BIN ?? join(projectRoot, 'dist/spool.js');

const config = (wire, baseUrl) => `model = "fake/fake"
permissions = "full-access" # The peers run with no sandbox either.
[providers.fake]
wire = "${wire}"
base_url = "${baseUrl}"
max_concurrent = 64
[models."fake/fake"]
context_window = 100000000
[queue]
max_concurrent = 64
`;

export default function spool(box, wire = 'responses') {
  const home = join(box.home, '.spool');
  put(join(home, 'config.toml'), config(wire, box.baseUrl));
  let child;
  let daemon;
  const headers = (more) => ({ authorization: `Bearer ${daemon.token}`, ...more });
  const api = (path, body) => http(daemon.url + path, body, headers());
  const stream = (path, accept = '*/*', method = 'GET') =>
    open(daemon.url + path, undefined, headers({ accept }), method);
  const follow = async (id, after) =>
    lines(await stream(`/v1/sessions/${id}/events?after=${after}`, 'text/event-stream'), () => {});

  return {
    home,
    api,
    stream,
    /** Starts `spool ARGS` in a workspace. */
    cli: (args, work = box.work) =>
      launch({ ...box, work }, process.execPath, [program, ...args], { SPOOL_HOME: home }),
    tool: { name: 'read', arguments: { path: 'file{n}.txt' } },
    async start() {
      const file = join(home, 'daemon.json');
      rmSync(file, { force: true });
      child = launch(box, process.execPath, [program, 'daemon', 'run'], { SPOOL_HOME: home });
      child.stdout.resume();
      for (daemon = null; !daemon; await sleep(2)) {
        if (child.exitCode !== null) throw new Error('spool exited');
        try {
          daemon = JSON.parse(readFileSync(file, 'utf8'));
        } catch {} // It does not listen yet.
      }
    },
    async createSession() {
      const { id } = await api('/v1/sessions', { workspace: box.work });
      await follow(id, 0);
      return id;
    },
    resume: async (id) => follow(id, (await api(`/v1/sessions/${id}`)).lastSeq),
    submit: (id, input) => api(`/v1/sessions/${id}/runs`, { input }),
    async send(id, input) {
      const run = await api(`/v1/sessions/${id}/runs?wait=true`, { input });
      if (run.status !== 'done') throw new Error(JSON.stringify(run.error ?? run.status));
    },
    stored: (id) => api(`/v1/sessions/${id}/events?after=0`),
    stop: (signal) => end(child, signal),
    pids: () => [child.pid],
  };
}
