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
INSERT INTO tokens VALUES ('7ced0801229542ba','b9a0f601effd50645b25e80d32e302c777f8c5de45e9f29dc0593fc8f112e57c','ada','{read,publish,human}','2027-01-04 18:05:41.002+00',NULL);
INSERT INTO tokens VALUES ('7247a90f35c3af2b','02406a63352dd66c1077fb66650a41edf3a4c916d4a010be258c28cad0a1020f','ci','{read,publish}','2027-01-04 18:05:41.102+00',NULL);
INSERT INTO tokens VALUES ('659a9391b4fd5fcb','7e5f3bedcb27d14e8f827e2cc1b92ed3105ad8408630ec3c88efd41a074c35d9','gate','{read}','2027-01-04 18:05:41.194+00',NULL);
INSERT INTO tokens VALUES ('6e05364eeec2c843','fa85e1f9d19fafa5c44fa5c3465f5047416e510134a42484a28060060b110b80','gone','{read,publish}','2027-01-04 18:05:41.332+00','2027-01-04 18:05:41.439+00');
INSERT INTO records VALUES ('6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1','c866eb7a-a06f-4a56-9247-b83566393f61','6e05364eeec2c843','2027-01-04 18:05:41.35+00','{"id":"c866eb7a-a06f-4a56-9247-b83566393f61","key":"6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085941339,"supersedes":[],"publisher":"gone"}');
INSERT INTO records VALUES ('6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442','0b1e9a9227f861a46a1701406f8d8a67','7ced0801229542ba','2027-01-04 18:05:41.47+00','{"id":"0b1e9a9227f861a46a1701406f8d8a67","key":"6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442","kind":"agent","verdict":"RED","findings":[{"id":"767c93156871","priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":35,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/9744e94c/29a62be00d3b8c9f","incremental":false,"createdAt":1799085940594,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420','311adf4e95fb25542cfad017002750da','7ced0801229542ba','2027-01-04 18:05:41.47+00','{"id":"311adf4e95fb25542cfad017002750da","key":"8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420","kind":"human","verdict":"GREEN","findings":[],"result":{},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085940610,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630','9b15b9cba8094e7990b48d222d211358','7ced0801229542ba','2027-01-04 18:05:41.47+00','{"id":"9b15b9cba8094e7990b48d222d211358","key":"a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":947,"outputTokens":5,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/9744e94c/ef7f707ecd5e2260","incremental":false,"createdAt":1799085940587,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2','7e352a8e3acc6f6f039f2c005e054281','7ced0801229542ba','2027-01-04 18:05:41.497+00','{"id":"7e352a8e3acc6f6f039f2c005e054281","key":"c9c61bf99a113182462843d682e3cbc8b40a88eb03fdcd7e8b138026058b0b5c","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":2177,"outputTokens":15,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/9744e94c/a9b2e055a53c51ac","incremental":false,"createdAt":1799085940794,"supersedes":[],"part":{"diffKey":"11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2","lookups":"OVy5X03xZ18LYxQY Zgp8vm3Il3Qk4hx0MGXsgA== Xn3BSTUc7FZs/SUdabsJLz58bKN4w4PofdO3yn3/jb+5TC6YJzn7bB8GkhI2vy7JwrSuxkntHjydcrtVOwKXnHuKZyNaf0mcqGhgrwtcbnc2ZbAeC5qPgcKEkcTymh8Z41bMNa2QklX4lQ=="},"publisher":"ada"}');
INSERT INTO records VALUES ('75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc','e151fde28a295654cc7bb9ef8559adce','7247a90f35c3af2b','2027-01-04 18:05:41.61+00','{"id":"e151fde28a295654cc7bb9ef8559adce","key":"75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc","kind":"command","verdict":"GREEN","findings":[],"result":{"exitCode":0},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085941581,"supersedes":[],"publisher":"ci"}');
INSERT INTO records VALUES ('ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1','50d975ffa54fb6efb34309cdd7aca7c5','7247a90f35c3af2b','2027-01-04 18:05:41.61+00','{"id":"50d975ffa54fb6efb34309cdd7aca7c5","key":"ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1","kind":"agent","verdict":"RED","findings":[{"id":"cc25d8f5101b","priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":36,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/9744e94c/a421059b90f14048","incremental":false,"createdAt":1799085941601,"supersedes":[],"publisher":"ci"}');
