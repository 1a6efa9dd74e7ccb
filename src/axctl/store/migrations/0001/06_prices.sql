-- USD per million tokens, for each model name that occurs in the graph.
CREATE TABLE price (
    model TEXT PRIMARY KEY,
    input REAL,
    output REAL,
    cache_read REAL,
    cache_write_5m REAL,
    cache_write_1h REAL
);

-- `cost_usd` is null for a model with no price.
CREATE VIEW usage_cost AS
SELECT usage.*,
    (input_tokens * input + output_tokens * output + cache_read_tokens * cache_read
        + cache_write_5m_tokens * cache_write_5m + cache_write_1h_tokens * cache_write_1h) / 1e6 AS cost_usd
FROM usage LEFT JOIN price USING (model);
