-- So that a question about a period reads only that period's requests.
CREATE INDEX usage_by_time ON usage_row (ts);
-- The results that could become a lesson (lessons/kinds/long_results.py).
CREATE INDEX tool_call_long ON tool_call_row (session_id) WHERE output_length >= 20000;
