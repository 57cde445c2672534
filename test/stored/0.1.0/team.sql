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
INSERT INTO tokens VALUES ('4de97dacc19f80f6','b9a0f601effd50645b25e80d32e302c777f8c5de45e9f29dc0593fc8f112e57c','ada','{read,publish,human}','2027-01-04 17:54:00.442+00',NULL);
INSERT INTO tokens VALUES ('7d4f33a895fccf4a','02406a63352dd66c1077fb66650a41edf3a4c916d4a010be258c28cad0a1020f','ci','{read,publish}','2027-01-04 17:54:00.538+00',NULL);
INSERT INTO tokens VALUES ('c93e8c2138c07a2c','7e5f3bedcb27d14e8f827e2cc1b92ed3105ad8408630ec3c88efd41a074c35d9','gate','{read}','2027-01-04 17:54:00.656+00',NULL);
INSERT INTO tokens VALUES ('fa1e8a44f2714650','fa85e1f9d19fafa5c44fa5c3465f5047416e510134a42484a28060060b110b80','gone','{read,publish}','2027-01-04 17:54:00.738+00','2027-01-04 17:54:00.87+00');
INSERT INTO records VALUES ('6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1','c8db9f45-0862-4f0f-8e79-2c6b66cc5f40','fa1e8a44f2714650','2027-01-04 17:54:00.754+00','{"id":"c8db9f45-0862-4f0f-8e79-2c6b66cc5f40","key":"6b56f89a918f2feb33c2270465aed9b0e2ed2b3bc0ba33bd743b7ff1631181c1","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085240744,"supersedes":[],"publisher":"gone"}');
INSERT INTO records VALUES ('6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442','588fc9bed2c8d4f81863534c6fb3b3e7','4de97dacc19f80f6','2027-01-04 17:54:00.9+00','{"id":"588fc9bed2c8d4f81863534c6fb3b3e7","key":"6fe8d36463d0e5703d16ff19e7caa54b21ca50a79d0eee29cbf1aee834bde442","kind":"agent","verdict":"RED","findings":[{"id":"767c93156871","priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"bad/b.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":35,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/8015644c/e369f6f262b39991","incremental":false,"createdAt":1799085240010,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420','fb128ba9ce3fa8520bd8c568127a7aec','4de97dacc19f80f6','2027-01-04 17:54:00.9+00','{"id":"fb128ba9ce3fa8520bd8c568127a7aec","key":"8e575a0993bc31b8682ca198fc1eef1341e14761fb714ef568334a4beeb49420","kind":"human","verdict":"GREEN","findings":[],"result":{},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085240024,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630','dfd8e9eb838dc7ba3395a6399fdf4db8','4de97dacc19f80f6','2027-01-04 17:54:00.9+00','{"id":"dfd8e9eb838dc7ba3395a6399fdf4db8","key":"a2aff69775bd053764945fee2248552b6fb6d7744e2d9bf3d18e82d03553f630","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":947,"outputTokens":5,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/8015644c/fc6b5e80c646ea29","incremental":false,"createdAt":1799085240003,"supersedes":[],"publisher":"ada"}');
INSERT INTO records VALUES ('11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2','5c4ac7d24fd5f6ec309fedc54f586d96','4de97dacc19f80f6','2027-01-04 17:54:00.924+00','{"id":"5c4ac7d24fd5f6ec309fedc54f586d96","key":"c9c61bf99a113182462843d682e3cbc8b40a88eb03fdcd7e8b138026058b0b5c","kind":"agent","verdict":"GREEN","findings":[],"result":{"verdict":"GREEN"},"usage":{"inputTokens":2177,"outputTokens":15,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/8015644c/051042b711078c27","incremental":false,"createdAt":1799085240199,"supersedes":[],"part":{"diffKey":"11c7873076bf3e7700896f80db875942e270e37de998f3876a75894c5576c9e2","lookups":"zTenGVaajZtlIiLd +ojJ+u72ZHfVymQGy/KMTA== ClYorsPfDW7izABcy5T53apIdbkXGB10ltdMcwEkBr0ON8bNo6CRnOCHD70DIOrJcPxnEjU7Aafo9FV2sIYm6HfLOYffAXCH5b9rWRWtkpAJSnn/kKQx1FQ/sm/rHrW3rlT20KDVr9QRNg=="},"publisher":"ada"}');
INSERT INTO records VALUES ('75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc','197dd035c1d4d6f3065b05d5b6e50617','7d4f33a895fccf4a','2027-01-04 17:54:01.028+00','{"id":"197dd035c1d4d6f3065b05d5b6e50617","key":"75fc70783da911490273a0bccbb9a670d55542e5e371575df7c32c8fba2975bc","kind":"command","verdict":"GREEN","findings":[],"result":{"exitCode":0},"usage":{"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":0},"reference":null,"incremental":false,"createdAt":1799085241003,"supersedes":[],"publisher":"ci"}');
INSERT INTO records VALUES ('ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1','b47542f75de35ffdaf7a4a4534dd10f3','7d4f33a895fccf4a','2027-01-04 17:54:01.028+00','{"id":"b47542f75de35ffdaf7a4a4534dd10f3","key":"ceaa7b786c0c0138974d5acd1d6b94e3d48001b33b2ceaf76f65bed4d1797ec1","kind":"agent","verdict":"RED","findings":[{"id":"cc25d8f5101b","priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}],"result":{"verdict":"RED","findings":[{"priority":"P1","path":"notes/a.txt","line":1,"title":"The total is wrong","detail":"It leaves out the tax."}]},"usage":{"inputTokens":946,"outputTokens":36,"cacheReadTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"costUsd":null},"reference":"user@host/8015644c/b24129a24a7d59a5","incremental":false,"createdAt":1799085241019,"supersedes":[],"publisher":"ci"}');
