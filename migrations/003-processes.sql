-- Programs that a daemon started and has not yet seen the end of. The row is committed before the program starts.
CREATE TABLE processes (
  mark    TEXT PRIMARY KEY, -- in the environment of the program, and so of its children
  pid     INTEGER,
  started TEXT              -- tells the program from a later one with the same pid
) STRICT, WITHOUT ROWID;

-- Output that was too long to show at once, for the model to page through. Only the latest are kept.
CREATE TABLE command_outputs (
  number     INTEGER PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  session_id TEXT NOT NULL,
  text       TEXT NOT NULL
) STRICT;
