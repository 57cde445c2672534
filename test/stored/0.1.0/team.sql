CREATE TABLE migrations (name text PRIMARY KEY);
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
INSERT INTO migrations VALUES ('001-schema.sql');
INSERT INTO tokens VALUES ('3981a51c5b9ca71b','b9a0f601effd50645b25e80d32e302c777f8c5de45e9f29dc0593fc8f112e57c','ada','{read,publish,human}','2027-01-04 18:49:43.741+00',NULL);
INSERT INTO tokens VALUES ('a9dc6640ac52a0c2','02406a63352dd66c1077fb66650a41edf3a4c916d4a010be258c28cad0a1020f','ci','{read,publish}','2027-01-04 18:49:43.839+00',NULL);
INSERT INTO tokens VALUES ('f8817b7b3645cca8','7e5f3bedcb27d14e8f827e2cc1b92ed3105ad8408630ec3c88efd41a074c35d9','gate','{read}','2027-01-04 18:49:43.927+00',NULL);
INSERT INTO tokens VALUES ('2a47c6c6215e7a6c','fa85e1f9d19fafa5c44fa5c3465f5047416e510134a42484a28060060b110b80','gone','{read,publish}','2027-01-04 18:49:44.017+00','2027-01-04 18:49:44.122+00');
INSERT INTO records VALUES ('6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1','0b264833-85a4-4eed-a88c-d13f063b9b0e','2a47c6c6215e7a6c','2027-01-04 18:49:44.035+00','{"id":"0b264833-85a4-4eed-a88c-d13f063b9b0e","key":"6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799088584025,"supersedes":[],"publisher":"gone"}');
INSERT INTO records VALUES ('6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442','5edf709f883b22d9bdc1d6a3764b8ad3','3981a51c5b9ca71b','2027-01-04 18:49:44.153+00','{"id":"5edf709f883b22d9bdc1d6a3764b8ad3","key":"6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442","kind":"agent","verdict":"RED","findings":[{"id":"767c93156871","priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":35,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/d0ba4f7e/a3f79f186bf3ce73","incremental":false,"createdAt":1799088583357,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420','5b3f37e135dd6d013c4d182c904bd7f6','3981a51c5b9ca71b','2027-01-04 18:49:44.153+00','{"id":"5b3f37e135dd6d013c4d182c904bd7f6","key":"8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420","kind":"human","verdict":"GREEN","findings":[],"result":{},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799088583371,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630','bb8e6546438d53811377aa561b2d5c80','3981a51c5b9ca71b','2027-01-04 18:49:44.153+00','{"id":"bb8e6546438d53811377aa561b2d5c80","key":"a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":947,"outputTokens":5,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/d0ba4f7e/f070d2c0ced7ee27","incremental":false,"createdAt":1799088583350,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2','ce3c1a3b475caa2b409e156535d05d21','3981a51c5b9ca71b','2027-01-04 18:49:44.177+00','{"id":"ce3c1a3b475caa2b409e156535d05d21","key":"c9c61bf99a113182462843d682e3cbc8b40a88eb03fdcd7e8b138026058b0b5c","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":2177,"outputTokens":15,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/d0ba4f7e/b53752eaa7f6c4c0","incremental":false,"createdAt":1799088583552,"supersedes":[],"part":{"diffKey":"11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2","lookups":"0tTQa7UrQQPi4evr bfcSsmxDoCKY4qsKH1GZjw== h3bJq+K4/9zqkMp/9t5R2h2Z5FgW8Flrh9ikcc2zn50WqmL6hCMBfGOK/WOjR3JMMmGTKyCzfNKjG97NOENhpyCgRlJbGqvCP6SIkuWHYHD63gXTiilLGC5bsFcF3qW6UADtkBoXa0HFbg=="},"publisher":"ada"}');
INSERT INTO records VALUES ('75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc','cbf5e8d546fffb14f508571e1b873932','a9dc6640ac52a0c2','2027-01-04 18:49:44.292+00','{"id":"cbf5e8d546fffb14f508571e1b873932","key":"75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc","kind":"command","verdict":"GREEN","findings":[],"result":{"exitCode":0},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799088584263,"supersedes":[],"publisher":"ci"}');
INSERT INTO records VALUES ('ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1','9d8662a6f7ae645c58f220feb40972d8','a9dc6640ac52a0c2','2027-01-04 18:49:44.292+00','{"id":"9d8662a6f7ae645c58f220feb40972d8","key":"ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1","kind":"agent","verdict":"RED","findings":[{"id":"cc25d8f5101b","priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":36,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/d0ba4f7e/1cb0bf3f8c4aa664","incremental":false,"createdAt":1799088584282,"supersedes":[],"publisher":"ci"}');
