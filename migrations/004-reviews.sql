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

CREATE TABLE fixes (
  run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
  findings TEXT NOT NULL,
  -- The verifications to ask for when the run is done.
  requests TEXT NOT NULL,
  -- The ids of those that were made, or why none was.
  outcome TEXT
) STRICT, WITHOUT ROWID;
