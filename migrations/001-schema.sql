-- Times are milliseconds since 1970. They are for people: order never comes from a time.

-- Names this state folder in a session's reference.
CREATE TABLE state_folder (id TEXT NOT NULL) STRICT;
INSERT INTO state_folder VALUES (lower(hex(randomblob(4))));

-- A session's log. A fork's log goes on from `base_seq` of its base, which outlives its own session for that.
CREATE TABLE logs (
  id TEXT PRIMARY KEY,
  base_id TEXT REFERENCES logs,
  base_seq INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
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
CREATE INDEX runs_suspect ON runs (crashes) WHERE crashes > 0 AND status = 'running';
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

CREATE TABLE provider_pauses (provider TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT, WITHOUT ROWID;
