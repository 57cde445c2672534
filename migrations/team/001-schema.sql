CREATE TABLE tokens (
  id text PRIMARY KEY,
  -- SHA-256. A token is 256 random bits, so a slow hash would add nothing.
  hash text NOT NULL UNIQUE,
  name text NOT NULL,
  scopes text[] NOT NULL CHECK (scopes <@ ARRAY['read', 'publish', 'human']),
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

CREATE TABLE records (
  key text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  token_id text NOT NULL REFERENCES tokens,
  published_at timestamptz NOT NULL DEFAULT now(),
  -- A lookup sends this as it is. jsonb would refuse a finding that quotes a NUL.
  record json NOT NULL,
  PRIMARY KEY (key, id)
);
CREATE INDEX records_by_token ON records (token_id);

CREATE FUNCTION refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'records are never edited'; END $$;
CREATE TRIGGER records_are_never_edited BEFORE UPDATE ON records FOR EACH ROW EXECUTE FUNCTION refuse_edit();
