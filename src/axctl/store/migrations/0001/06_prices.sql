-- USD per million tokens, for each model name that occurs in the graph. A model's rows cover every time and prompt
-- size exactly once; an unknown model has one row with no rates.
CREATE TABLE price (
    model TEXT NOT NULL,
    since TEXT NOT NULL DEFAULT '',
    above_tokens INTEGER NOT NULL DEFAULT -1,
    until TEXT,
    up_to_tokens INTEGER,
    input REAL,
    output REAL,
    cache_read REAL,
    cache_write_5m REAL,
    cache_write_1h REAL,
    priority_multiplier REAL NOT NULL DEFAULT 1,
    -- override, refreshed or bundled.
    pricing_source TEXT,
    context_window INTEGER,
    PRIMARY KEY (model, since, above_tokens)
) WITHOUT ROWID;

-- Which tables and settings `price` was made from.
CREATE TABLE price_basis (stamp TEXT NOT NULL);

-- `cost_usd` is null for a model with no price. Tokens of a bucket that has no rate are in `unpriced_tokens`.
CREATE VIEW usage_cost AS
SELECT usage.*, pricing_source,
    iif(pricing_source IS NULL, NULL, iif(priority, priority_multiplier, 1) / 1e6 * (
        input_tokens * ifnull(input, 0) + output_tokens * ifnull(output, 0)
        + cache_read_tokens * ifnull(cache_read, 0) + cache_write_5m_tokens * ifnull(cache_write_5m, 0)
        + cache_write_1h_tokens * ifnull(cache_write_1h, 0))) AS cost_usd,
    input_tokens * (input IS NULL) + output_tokens * (output IS NULL) + cache_read_tokens * (cache_read IS NULL)
        + cache_write_5m_tokens * (cache_write_5m IS NULL) + cache_write_1h_tokens * (cache_write_1h IS NULL)
        AS unpriced_tokens
FROM usage LEFT JOIN price ON price.model = usage.model
    AND ifnull(ts, '9') >= since AND (until IS NULL OR ts < until)
    AND input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens
        BETWEEN above_tokens + 1 AND ifnull(up_to_tokens, 1 << 62);
