-- Times are milliseconds since 1970. They are for people: order never comes from a time.

-- Names this state folder in a session's reference.
CREATE TABLE state_folder (id TEXT NOT NULL) STRICT;
INSERT INTO state_folder VALUES (lower(hex(randomblob(4))));

-- ---- Logs

-- A session's log. A fork's log goes on from `base_seq` of its base, which outlives its own session for that.
CREATE TABLE logs (
  id TEXT PRIMARY KEY,
  base_id TEXT REFERENCES logs,
  base_seq INTEGER NOT NULL DEFAULT 0,
  -- Its session is gone, and it may still hold events that no fork needs.
  is_unswept INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX logs_unswept ON logs (id) WHERE is_unswept;
CREATE INDEX logs_forks ON logs (base_id) WHERE base_id IS NOT NULL;

CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  log_id TEXT NOT NULL REFERENCES logs,
  seq INTEGER NOT NULL,
  type TEXT NOT NULL,
  run_id TEXT,
  at INTEGER NOT NULL,
  -- The blob that holds the event's `text`, when that is long.
  text_hash TEXT,
  data TEXT NOT NULL,
  UNIQUE (log_id, seq)
) STRICT;
-- So that the pin, the segment, the task and the plan at any point are found without reading the log.
CREATE INDEX events_landmarks ON events (log_id, type, seq) WHERE type IN ('pinned', 'transition', 'message', 'plan');

CREATE TRIGGER events_are_never_edited BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are never edited'); END;

-- Holds no text and no positions, only which event has which word.
CREATE VIRTUAL TABLE event_words USING fts5 (
  text, content = '', contentless_delete = 1, detail = none, tokenize = 'porter unicode61 remove_diacritics 2'
);
-- The last event that the index has seen. It catches up in batches, and before each search.
CREATE TABLE search_progress (event_id INTEGER NOT NULL) STRICT;
INSERT INTO search_progress VALUES (0);
-- Where a workspace's sessions were moved from. The index has their events under those.
CREATE TABLE workspace_origins (workspace TEXT NOT NULL, origin TEXT NOT NULL, PRIMARY KEY (workspace, origin)) STRICT, WITHOUT ROWID;
CREATE TRIGGER events_leave_search AFTER DELETE ON events WHEN old.type IN ('message', 'reply')
BEGIN DELETE FROM event_words WHERE rowid = old.id; END;

CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT;

-- A blob lives while a log uses it. `since_seq` is where that log first did.
CREATE TABLE blob_uses (
  log_id TEXT NOT NULL REFERENCES logs,
  hash TEXT NOT NULL REFERENCES blobs,
  since_seq INTEGER NOT NULL,
  PRIMARY KEY (log_id, hash)
) STRICT, WITHOUT ROWID;
CREATE INDEX blob_uses_by_hash ON blob_uses (hash);
CREATE TRIGGER blobs_go_with_their_last_use AFTER DELETE ON blob_uses
WHEN NOT EXISTS (SELECT 1 FROM blob_uses WHERE hash = old.hash)
BEGIN DELETE FROM blobs WHERE hash = old.hash; END;

-- ---- Sessions

CREATE TABLE sessions (
  id TEXT PRIMARY KEY REFERENCES logs,
  workspace TEXT NOT NULL,
  -- Where in the workspace the session was started; empty at the root.
  folder TEXT NOT NULL,
  -- For a session in a worktree of its own: the repository whose trust and rules hold there, and its branch.
  worktree TEXT,
  title TEXT NOT NULL,
  is_review INTEGER NOT NULL,
  -- A person has written to it.
  written INTEGER NOT NULL DEFAULT 0,
  pin_hash TEXT NOT NULL,
  model TEXT NOT NULL,
  parent_id TEXT REFERENCES sessions,
  forked_from TEXT,
  -- Rises above all others when the session is made or written to.
  recency INTEGER NOT NULL UNIQUE,
  -- Counters, as JSON, kept up as events are written.
  totals TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX sessions_by_workspace ON sessions (coalesce(worktree ->> 'repository', workspace), recency);
CREATE INDEX sessions_by_parent ON sessions (parent_id, recency) WHERE parent_id IS NOT NULL;

-- Notes that wait for the session's next step, since a request that was sent must stay as it is.
CREATE TABLE held_notes (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  topic TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;
CREATE INDEX held_notes_by_session ON held_notes (session_id);

-- What the model last saw of each file, so that it overwrites nothing unseen.
CREATE TABLE seen_files (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  stamp TEXT NOT NULL,
  PRIMARY KEY (session_id, path)
) STRICT, WITHOUT ROWID;

-- ---- The queue

CREATE TABLE runs (
  -- The order of acceptance.
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  session_id TEXT REFERENCES sessions ON DELETE CASCADE,
  number INTEGER NOT NULL,
  -- Runs of one lane, such as a provider, share a limit.
  lane TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('queued', 'running', 'waiting', 'done', 'failed', 'cancelled')),
  -- Its place in the line for a slot, drawn when nothing else holds it back. So sessions take turns.
  ticket INTEGER CHECK (ticket IS NULL OR status IN ('queued', 'waiting')),
  steers INTEGER NOT NULL,
  -- The run that took this one in. Both end together.
  host_id TEXT,
  cancelling INTEGER NOT NULL DEFAULT 0,
  -- Crashes that cut it since it last made progress.
  crashes INTEGER NOT NULL DEFAULT 0,
  wait TEXT CHECK (wait IS NULL OR status = 'waiting'),
  wake_at INTEGER CHECK (wake_at IS NULL OR status = 'waiting'),
  idempotency_key TEXT,
  request_hash TEXT,
  error TEXT,
  active_ms INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  ended_at INTEGER CHECK ((ended_at IS NOT NULL) = (status IN ('done', 'failed', 'cancelled'))),
  -- JSON that only the run's executor reads.
  state TEXT NOT NULL,
  UNIQUE (session_id, number)
) STRICT;
-- The session lock. A waiting run keeps it, and a run in line for a slot has it already.
CREATE UNIQUE INDEX runs_session_lock ON runs (session_id)
  WHERE host_id IS NULL AND (status IN ('running', 'waiting') OR ticket IS NOT NULL);
-- So that the queue never reads finished runs.
CREATE INDEX runs_open ON runs (session_id, steers DESC, number) WHERE ended_at IS NULL;
CREATE INDEX runs_in_line ON runs (ticket) WHERE ticket IS NOT NULL;
CREATE INDEX runs_asleep ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE UNIQUE INDEX runs_idempotency ON runs (session_id, idempotency_key) WHERE idempotency_key IS NOT NULL;

-- What a run was sent, until it starts and that moves to the log.
CREATE TABLE run_inputs (
  position INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  input TEXT NOT NULL
) STRICT;

-- The caller's environment less secrets, until the run ends.
CREATE TABLE run_environments (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  variables TEXT NOT NULL
) STRICT;

-- The sub-agent that a call started.
CREATE TABLE subagents (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  parent_run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  step INTEGER NOT NULL,
  call_id TEXT NOT NULL,
  UNIQUE (parent_run_id, step, call_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE provider_pauses (provider TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- ---- Approvals and trust

CREATE TABLE approvals (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  session_id TEXT NOT NULL,
  step INTEGER NOT NULL,
  call_id TEXT NOT NULL,
  workspace TEXT NOT NULL,
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  question TEXT NOT NULL,
  rule TEXT,
  -- Its call has a result already, so the answer reaches the model as a note.
  after_call INTEGER NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('pending', 'approved', 'denied', 'withdrawn')),
  reason TEXT,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX approvals_by_run ON approvals (run_id);
CREATE INDEX approvals_pending ON approvals (position) WHERE status = 'pending';

CREATE TABLE approval_rules (
  workspace TEXT NOT NULL,
  kind TEXT NOT NULL,
  rule TEXT NOT NULL,
  PRIMARY KEY (workspace, kind, rule)
) STRICT, WITHOUT ROWID;

-- A grant's id is the hash of a key and its value, so a changed value is not trusted.
CREATE TABLE trusted (workspace TEXT NOT NULL, grant_id TEXT NOT NULL, PRIMARY KEY (workspace, grant_id)) STRICT, WITHOUT ROWID;

-- ---- Changes to files

-- What one tool call, or one undo, did to a workspace's files. Their content is in the snapshot store.
CREATE TABLE changes (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL,
  run_id TEXT,
  -- Null for an undo.
  call_id TEXT,
  -- The session and run that a person started: a sub-agent's changes count as theirs.
  top_session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  top_run_id TEXT,
  workspace TEXT NOT NULL,
  -- JSON: the files as they were when the call began. Null once it has ended.
  opening TEXT,
  -- JSON: each changed file, before and after. Null while it runs, and if they could not be recorded.
  files TEXT,
  -- JSON: what a person should know about this record, such as a file too large to be in it.
  notices TEXT NOT NULL DEFAULT '[]',
  -- JSON: the paths of those files whose change may be a person's, which undo asks about.
  unsure TEXT NOT NULL DEFAULT '[]',
  -- For a call, the number of the undo that reverted it. For an undo, its own: 1, 2, … in its top session.
  undo INTEGER,
  -- A hash of the files after, less one of the files before. A session's sum stands for the state of its work.
  weight INTEGER NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX changes_by_top_session ON changes (top_session_id, at, weight);
CREATE INDEX changes_by_session ON changes (session_id);
CREATE INDEX changes_by_run ON changes (run_id, call_id);
CREATE INDEX changes_open ON changes (workspace) WHERE opening IS NOT NULL;

-- The files that a session's `edit` and `write` touched. Its commands' changes to them are covered even if git ignores them.
CREATE TABLE followed_files (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  PRIMARY KEY (session_id, path)
) STRICT, WITHOUT ROWID;

-- ---- Commands

-- Programs that a daemon started and has not yet seen the end of. The row is committed before the program starts.
CREATE TABLE processes (
  mark TEXT PRIMARY KEY, -- in the environment of the program, and so of its children
  pid INTEGER,
  started TEXT              -- tells the program from a later one with the same pid
) STRICT, WITHOUT ROWID;

-- Output that was too long to show at once, for the model to page through. Only the latest are kept.
CREATE TABLE command_outputs (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  session_id TEXT NOT NULL,
  text TEXT NOT NULL
) STRICT;

-- ---- Reviews

CREATE TABLE verifications (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  workspace TEXT NOT NULL,
  -- `waiting` is for a sign-off. Whether it is GREEN is not stored: that depends on what is dismissed when it is read.
  phase TEXT NOT NULL CHECK (phase IN ('running', 'waiting', 'ended', 'cancelled')),
  dry_run INTEGER NOT NULL,
  plan TEXT NOT NULL,
  -- The pins and the environment that its checks start with. Dropped when it ends.
  means TEXT,
  warnings TEXT NOT NULL,
  -- Why it may make no more requests, such as a bad key.
  halt TEXT,
  -- As of its last change, so that a listing reads no checks.
  summary TEXT,
  revision INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  ended_at INTEGER CHECK ((ended_at IS NOT NULL) = (phase IN ('ended', 'cancelled')))
) STRICT;
CREATE INDEX verifications_by_workspace ON verifications (workspace, position, phase, created_at);
CREATE INDEX verifications_open ON verifications (position) WHERE ended_at IS NULL;

-- Facts only. That a check is BLOCKED or QUEUED follows from those that it waits for.
CREATE TABLE checks (
  verification INTEGER NOT NULL REFERENCES verifications ON DELETE CASCADE,
  number INTEGER NOT NULL,
  eval TEXT NOT NULL,
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  red_at TEXT NOT NULL,
  -- The numbers of earlier checks, as JSON.
  waits_for TEXT NOT NULL,
  notes TEXT NOT NULL,
  -- What there is to do. Null if it had a verdict from the start, or cannot be reviewed.
  task TEXT,
  source TEXT,
  attempt_id TEXT,
  verdict_id TEXT,
  error TEXT,
  files_changed INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (verification, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX checks_by_attempt ON checks (attempt_id) WHERE attempt_id IS NOT NULL;
CREATE INDEX checks_for_people ON checks (verification) WHERE kind = 'human';

-- One review or one command, shared by the checks that need its key. It has the id of the check that started it,
-- and outlives that check to say what became of its conversation.
CREATE TABLE attempts (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  -- Set while others may join it, so one key is never paid for twice at once.
  joinable_as TEXT UNIQUE,
  run_id TEXT NOT NULL UNIQUE,
  session_id TEXT UNIQUE,
  -- Dropped with its conversation.
  job TEXT,
  -- These two are set when it ends.
  usage TEXT,
  bytes INTEGER,
  fate TEXT CHECK (fate IN ('collected', 'not_saved'))
) STRICT;
CREATE INDEX attempts_saved ON attempts (position, session_id, bytes) WHERE bytes IS NOT NULL AND fate IS NULL;

-- Never edited and never collected. Of those with one key, the last wins.
CREATE TABLE verdicts (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  key TEXT NOT NULL,
  workspace TEXT NOT NULL,
  -- Set on a teammate's verdict, which is here to be read and is reused only through the team.
  publisher TEXT,
  check_id TEXT,
  session_id TEXT,
  -- For a part of a change: its key without the rest of the snapshot.
  diff_key TEXT,
  -- All that may leave the machine.
  shared TEXT NOT NULL,
  -- What it was judged on, for the next review to compare with.
  basis TEXT,
  output TEXT
) STRICT;
CREATE INDEX verdicts_by_key ON verdicts (key) WHERE publisher IS NULL;
CREATE INDEX verdicts_by_diff ON verdicts (diff_key) WHERE diff_key IS NOT NULL;

-- The verdict that each eval last had in a workspace, whether made there or reused.
CREATE TABLE latest_verdicts (
  workspace TEXT NOT NULL,
  verification_kind TEXT NOT NULL,
  eval TEXT NOT NULL,
  verdict_id TEXT NOT NULL,
  check_id TEXT NOT NULL,
  red_at TEXT NOT NULL,
  PRIMARY KEY (workspace, verification_kind, eval)
) STRICT, WITHOUT ROWID;

-- What no snapshot holds and a command can read, as last seen. A path that ends in a slash is a whole folder.
CREATE TABLE unseen_files (
  workspace TEXT NOT NULL,
  path TEXT NOT NULL,
  stamp TEXT NOT NULL,
  -- Rises within a workspace at each change that no command eval made.
  generation INTEGER NOT NULL,
  -- 1 if its last change came while a command eval ran.
  in_run INTEGER NOT NULL,
  PRIMARY KEY (workspace, path)
) STRICT, WITHOUT ROWID;

-- The generation of those files with which a command's key was last run, or first reused, in a workspace.
CREATE TABLE command_uses (
  workspace TEXT NOT NULL,
  key TEXT NOT NULL,
  generation INTEGER NOT NULL,
  PRIMARY KEY (workspace, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE fixes (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  findings TEXT NOT NULL,
  -- The verifications to ask for when the run is done.
  requests TEXT NOT NULL,
  -- The ids of those that were made, or why none was.
  outcome TEXT
) STRICT, WITHOUT ROWID;

-- ---- Shared verdicts

-- The team store that a workspace last used. Tokens are never here.
CREATE TABLE team_workspaces (workspace TEXT PRIMARY KEY, url TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- What each store last said about a key, for when it cannot be asked.
CREATE TABLE team_records (
  url TEXT NOT NULL,
  key TEXT NOT NULL,
  id TEXT NOT NULL,
  record TEXT NOT NULL,
  UNIQUE (url, key, id)
) STRICT;

-- A row is written with its verdict, and removed once the store has said that it has it.
CREATE TABLE team_outbox (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  workspace TEXT NOT NULL REFERENCES team_workspaces ON DELETE CASCADE,
  key TEXT NOT NULL,
  id TEXT NOT NULL,
  verdict TEXT NOT NULL,
  -- Why the store will not take it. Such a row waits for `team push` or a new login.
  refusal TEXT,
  UNIQUE (workspace, key, id)
) STRICT;
CREATE INDEX team_outbox_waiting ON team_outbox (workspace, position) WHERE refusal IS NULL;

-- ---- Usage by day

-- What each local day cost, and what reuse saved. Kept up as it happens, so a chart reads no log.
CREATE TABLE usage_days (
  day TEXT PRIMARY KEY,
  steps INTEGER NOT NULL DEFAULT 0,
  unpriced_steps INTEGER NOT NULL DEFAULT 0,
  input_tokens INTEGER NOT NULL DEFAULT 0,
  output_tokens INTEGER NOT NULL DEFAULT 0,
  cache_read_tokens INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  reasoning_tokens INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL NOT NULL DEFAULT 0,
  saved_input_tokens INTEGER NOT NULL DEFAULT 0,
  saved_output_tokens INTEGER NOT NULL DEFAULT 0,
  saved_cost_usd REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TRIGGER replies_count_for_their_day AFTER INSERT ON events WHEN new.type = 'reply'
BEGIN
  INSERT INTO usage_days (day, steps, unpriced_steps, input_tokens, output_tokens, cache_read_tokens,
    cache_write_tokens, reasoning_tokens, cost_usd)
  VALUES (
    date(new.at / 1000, 'unixepoch', 'localtime'), 1, new.data ->> '$.usage.costUsd' IS NULL,
    new.data ->> '$.usage.inputTokens', new.data ->> '$.usage.outputTokens', new.data ->> '$.usage.cacheReadTokens',
    new.data ->> '$.usage.cacheWriteTokens', new.data ->> '$.usage.reasoningTokens',
    coalesce(new.data ->> '$.usage.costUsd', 0))
  ON CONFLICT DO UPDATE SET
    steps = steps + 1,
    unpriced_steps = unpriced_steps + excluded.unpriced_steps,
    input_tokens = input_tokens + excluded.input_tokens,
    output_tokens = output_tokens + excluded.output_tokens,
    cache_read_tokens = cache_read_tokens + excluded.cache_read_tokens,
    cache_write_tokens = cache_write_tokens + excluded.cache_write_tokens,
    reasoning_tokens = reasoning_tokens + excluded.reasoning_tokens,
    cost_usd = cost_usd + excluded.cost_usd;
END;

-- A summary is rewritten as its checks end, so each time only the difference counts.
CREATE TRIGGER reuse_counts_for_its_day AFTER UPDATE OF summary ON verifications
WHEN NOT new.dry_run AND new.summary -> 'saved' IS NOT old.summary -> 'saved'
BEGIN
  INSERT OR IGNORE INTO usage_days (day) VALUES (date(new.created_at / 1000, 'unixepoch', 'localtime'));
  UPDATE usage_days SET
    saved_input_tokens = saved_input_tokens + (now ->> 'inputTokens') - coalesce(was ->> 'inputTokens', 0),
    saved_output_tokens = saved_output_tokens + (now ->> 'outputTokens') - coalesce(was ->> 'outputTokens', 0),
    saved_cost_usd = saved_cost_usd + coalesce(now ->> 'costUsd', 0) - coalesce(was ->> 'costUsd', 0)
  FROM (SELECT new.summary -> 'saved' AS now, old.summary -> 'saved' AS was)
  WHERE day = date(new.created_at / 1000, 'unixepoch', 'localtime');
END;
