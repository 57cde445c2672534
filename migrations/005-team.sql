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
