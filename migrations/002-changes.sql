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
