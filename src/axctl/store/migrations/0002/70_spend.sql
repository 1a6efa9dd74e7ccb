-- So that a question about a period reads only that period's requests.
CREATE INDEX usage_by_time ON usage_row (ts);
