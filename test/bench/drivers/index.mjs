// A driver takes a box (lib/box.mjs) and gives:
//   start(), stop(signal), pids(), createSession() → id
//   send(id, text), which resolves at the end of the turn
//   tool, the call that reads file{n}.txt in the workspace
// and, if it keeps sessions: resume(id), stored(id), and submit(id, text), which resolves once the text is accepted.
import codex from './codex.mjs';
import floor from './floor.mjs';
import opencode from './opencode.mjs';
import opencodeV2, { opencodeV2Lean } from './opencode-v2.mjs';
import pi from './pi.mjs';
import spool from './spool.mjs';

export const peers = {
  pi,
  codex,
  'codex-queue': (box) => codex(box, { queue: true }),
  opencode,
  'opencode-v2': opencodeV2,
  'opencode-v2-lean': opencodeV2Lean,
};

export const drivers = {
  spool,
  'spool-messages': (box) => spool(box, 'messages'),
  'spool-chat': (box) => spool(box, 'chat'),
  floor,
  ...peers,
};
