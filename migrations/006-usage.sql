-- What each local day cost, and what reuse saved. Kept up as it happens, so a chart reads no log.
CREATE TABLE usage_days (
  day TEXT PRIMARY KEY,
  steps INTEGER NOT NULL DEFAULT 0,
  unpriced_steps INTEGER NOT NULL DEFAULT 0,
  input_tokens INTEGER NOT NULL DEFAULT 0,
  output_tokens INTEGER NOT NULL DEFAULT 0,
  cache_read_tokens INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  reasoning_tokens INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL NOT NULL DEFAULT 0,
  saved_input_tokens INTEGER NOT NULL DEFAULT 0,
  saved_output_tokens INTEGER NOT NULL DEFAULT 0,
  saved_cost_usd REAL NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE TRIGGER replies_count_for_their_day AFTER INSERT ON events WHEN new.type = 'reply'
BEGIN
  INSERT OR IGNORE INTO usage_days (day) VALUES (date(new.at / 1000, 'unixepoch', 'localtime'));
  UPDATE usage_days SET
    steps = steps + 1,
    unpriced_steps = unpriced_steps + (usage ->> 'costUsd' IS NULL),
    input_tokens = input_tokens + (usage ->> 'inputTokens'),
    output_tokens = output_tokens + (usage ->> 'outputTokens'),
    cache_read_tokens = cache_read_tokens + (usage ->> 'cacheReadTokens'),
    cache_write_tokens = cache_write_tokens + (usage ->> 'cacheWriteTokens'),
    reasoning_tokens = reasoning_tokens + (usage ->> 'reasoningTokens'),
    cost_usd = cost_usd + coalesce(usage ->> 'costUsd', 0)
  FROM (SELECT new.data -> 'usage' AS usage)
  WHERE day = date(new.at / 1000, 'unixepoch', 'localtime');
END;

-- A summary is rewritten as its checks end, so each time only the difference counts.
CREATE TRIGGER reuse_counts_for_its_day AFTER UPDATE OF summary ON verifications
WHEN NOT new.dry_run AND new.summary -> 'saved' IS NOT old.summary -> 'saved'
BEGIN
  INSERT OR IGNORE INTO usage_days (day) VALUES (date(new.created_at / 1000, 'unixepoch', 'localtime'));
  UPDATE usage_days SET
    saved_input_tokens = saved_input_tokens + (now ->> 'inputTokens') - coalesce(was ->> 'inputTokens', 0),
    saved_output_tokens = saved_output_tokens + (now ->> 'outputTokens') - coalesce(was ->> 'outputTokens', 0),
    saved_cost_usd = saved_cost_usd + coalesce(now ->> 'costUsd', 0) - coalesce(was ->> 'costUsd', 0)
  FROM (SELECT new.summary -> 'saved' AS now, old.summary -> 'saved' AS was)
  WHERE day = date(new.created_at / 1000, 'unixepoch', 'localtime');
END;
