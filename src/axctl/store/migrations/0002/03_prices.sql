-- What the harness says that its models cost in a session and its subagents, as JSON (costs/recorded.py).
ALTER TABLE session ADD COLUMN recorded_costs TEXT;

-- A service tier other than the standard and the priority one.
ALTER TABLE usage_row ADD COLUMN tier TEXT;
-- It had to be served from one country.
ALTER TABLE usage_row ADD COLUMN is_regional INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_row ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage_row ADD COLUMN recorded_cost_usd REAL;

-- A JSON object: how many times the standard price each further tier costs.
ALTER TABLE price ADD COLUMN tier_multipliers TEXT;

DROP VIEW usage_cost;
-- `recorded_unit` is what one input token would cost, if a recorded cost were shared out in the usual proportions.
CREATE VIEW usage_terms AS
SELECT usage.*, price.input, price.output, price.cache_read, price.cache_write_5m, price.cache_write_1h, pricing_source,
    iif(priority, priority_multiplier, iif(tier IS NULL, 1, ifnull(tier_multipliers ->> tier, 1)))
        * iif(is_regional, 1.1, 1) / 1e6 AS scale,
    iif(pricing_source IS NULL, recorded_cost_usd / (input_tokens + 5 * output_tokens + 0.1 * cache_read_tokens
        + 1.25 * cache_write_5m_tokens + 2 * cache_write_1h_tokens), NULL) AS recorded_unit
FROM usage LEFT JOIN price ON price.model = usage.model
    AND ifnull(ts, '9') >= since AND (until IS NULL OR ts < until)
    AND input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens
        BETWEEN above_tokens + 1 AND ifnull(up_to_tokens, 1 << 62);

-- A request costs its list price, else what its harness recorded; with neither, `cost_usd` is null. Tokens of a bucket
-- that has no rate are in `unpriced_tokens`. Rates are USD per token; those of a recorded cost are estimates.
CREATE VIEW usage_cost AS
SELECT row, session_id, copied, id, ts, turn_seq, model, input_tokens, output_tokens, cache_read_tokens,
    cache_write_5m_tokens, cache_write_1h_tokens, reasoning_tokens, priority, branch, tier, is_regional, web_searches,
    recorded_cost_usd,
    coalesce(pricing_source, iif(recorded_cost_usd IS NULL, NULL, 'recorded')) AS pricing_source,
    iif(pricing_source IS NULL, recorded_cost_usd, 0.01 * web_searches + scale * (
        input_tokens * ifnull(input, 0) + output_tokens * ifnull(output, 0)
        + cache_read_tokens * ifnull(cache_read, 0) + cache_write_5m_tokens * ifnull(cache_write_5m, 0)
        + cache_write_1h_tokens * ifnull(cache_write_1h, 0))) AS cost_usd,
    iif(pricing_source IS NULL AND recorded_cost_usd NOT NULL, 0,
        input_tokens * (input IS NULL) + output_tokens * (output IS NULL) + cache_read_tokens * (cache_read IS NULL)
        + cache_write_5m_tokens * (cache_write_5m IS NULL) + cache_write_1h_tokens * (cache_write_1h IS NULL))
        AS unpriced_tokens,
    coalesce(input * scale, recorded_unit) AS input_rate,
    coalesce(output * scale, 5 * recorded_unit) AS output_rate,
    coalesce(cache_read * scale, 0.1 * recorded_unit) AS cache_read_rate,
    coalesce(cache_write_5m * scale, 1.25 * recorded_unit) AS cache_write_5m_rate,
    coalesce(cache_write_1h * scale, 2 * recorded_unit) AS cache_write_1h_rate
FROM usage_terms;
