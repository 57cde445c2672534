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
INSERT INTO tokens VALUES ('065860feae54fdaa','b9a0f601effd50645b25e80d32e302c777f8c5de45e9f29dc0593fc8f112e57c','ada','{read,publish,human}','2027-01-04 17:42:19.087+00',NULL);
INSERT INTO tokens VALUES ('130c2b23aa55325c','02406a63352dd66c1077fb66650a41edf3a4c916d4a010be258c28cad0a1020f','ci','{read,publish}','2027-01-04 17:42:19.191+00',NULL);
INSERT INTO tokens VALUES ('bc609e5c0c0d471a','7e5f3bedcb27d14e8f827e2cc1b92ed3105ad8408630ec3c88efd41a074c35d9','gate','{read}','2027-01-04 17:42:19.28+00',NULL);
INSERT INTO tokens VALUES ('3beda84bef4d2b3e','fa85e1f9d19fafa5c44fa5c3465f5047416e510134a42484a28060060b110b80','gone','{read,publish}','2027-01-04 17:42:19.371+00','2027-01-04 17:42:19.48+00');
INSERT INTO records VALUES ('6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1','74cd4a99-49b8-4612-bdf1-fb5d174bc768','3beda84bef4d2b3e','2027-01-04 17:42:19.388+00','{"id":"74cd4a99-49b8-4612-bdf1-fb5d174bc768","key":"6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799084539378,"supersedes":[],"publisher":"gone"}');
INSERT INTO records VALUES ('6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442','d3a8f5816c2a6294931518ff83153632','065860feae54fdaa','2027-01-04 17:42:19.512+00','{"id":"d3a8f5816c2a6294931518ff83153632","key":"6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442","kind":"agent","verdict":"RED","findings":[{"id":"767c93156871","priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":35,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/2420a7d8/e0f9f4936d4c3ea6","incremental":false,"createdAt":1799084538655,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420','7c5016f6210144035899569250b96f54','065860feae54fdaa','2027-01-04 17:42:19.512+00','{"id":"7c5016f6210144035899569250b96f54","key":"8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420","kind":"human","verdict":"GREEN","findings":[],"result":{},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799084538671,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630','cc4a4c037d9b921eaa79bc35733baa63','065860feae54fdaa','2027-01-04 17:42:19.512+00','{"id":"cc4a4c037d9b921eaa79bc35733baa63","key":"a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":947,"outputTokens":5,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/2420a7d8/e4be401fc6cab45e","incremental":false,"createdAt":1799084538648,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2','f5c58309d22b86e79691352fb58ec5a1','065860feae54fdaa','2027-01-04 17:42:19.537+00','{"id":"f5c58309d22b86e79691352fb58ec5a1","key":"c9c61bf99a113182462843d682e3cbc8b40a88eb03fdcd7e8b138026058b0b5c","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":2177,"outputTokens":15,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/2420a7d8/202567ed3a378442","incremental":false,"createdAt":1799084538873,"supersedes":[],"part":{"diffKey":"11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2","lookups":"ks98zHlNCQ03povj CF20WFozyjC9OzvxTrNJ4g== aN7Zk2wCY32H1MF5Vrmt4HKThhav29YJ/Oe7n7RAkT2lakcKuFp/Xev2FIK9wBK3xyCHaMGMs+i81jeizI5mpwYXymm2klJy6nWN6eWQ/rcmu0kx45kzTfhJ8GGnVhxeRX8DFBuVkR3XZw=="},"publisher":"ada"}');
INSERT INTO records VALUES ('81e4ebb001b0440b776273c2ebd68b3dc0f4ee38254ffc9e99da8e298819a57e','35284ae91172d64b53c6655eac1d24a5','130c2b23aa55325c','2027-01-04 17:42:19.665+00','{"id":"35284ae91172d64b53c6655eac1d24a5","key":"81e4ebb001b0440b776273c2ebd68b3dc0f4ee38254ffc9e99da8e298819a57e","kind":"command","verdict":"GREEN","findings":[],"result":{"exitCode":0},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799084539637,"supersedes":[],"publisher":"ci"}');
INSERT INTO records VALUES ('ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1','262c58cf9cd7c1674a9ff69eb225445d','130c2b23aa55325c','2027-01-04 17:42:19.665+00','{"id":"262c58cf9cd7c1674a9ff69eb225445d","key":"ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1","kind":"agent","verdict":"RED","findings":[{"id":"cc25d8f5101b","priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":36,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/2420a7d8/00f5ff27ea621f52","incremental":false,"createdAt":1799084539655,"supersedes":[],"publisher":"ci"}');
