-- Every key starts with `repository`, and every query names one, so the tables can be partitioned by it.
-- `owner` is the database role that wrote a row.

CREATE TABLE ax.machine (
    repository text NOT NULL,
    id text NOT NULL,
    owner name NOT NULL DEFAULT current_user,
    batches bigint NOT NULL,
    PRIMARY KEY (repository, id, owner)
);

CREATE TABLE ax.session (
    repository text NOT NULL,
    id text NOT NULL,
    -- The top-level session that a subagent counts toward; its own id for any other.
    root_id text NOT NULL,
    machine text NOT NULL,
    owner name NOT NULL DEFAULT current_user,
    source text NOT NULL,
    model text,
    started_at timestamptz,
    ended_at timestamptz,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    unpriced_tokens bigint NOT NULL,
    cost_usd numeric(14, 6) CHECK (cost_usd != 'NaN'),
    PRIMARY KEY (repository, id),
    CHECK (started_at BETWEEN '1970-01-01' AND '9999-01-01')
);
CREATE INDEX ON ax.session (repository, root_id);
CREATE INDEX ON ax.session (repository, machine);
CREATE INDEX ON ax.session (repository, started_at);

-- One form of a mistake, in one top-level session.
CREATE TABLE ax.sighting (
    repository text NOT NULL,
    session_id text NOT NULL,
    form text NOT NULL,
    owner name NOT NULL DEFAULT current_user,
    -- The forms in this session that could belong to the same lesson, this one among them, in order.
    siblings text[] NOT NULL,
    subject text NOT NULL,
    mistake text NOT NULL,
    error text NOT NULL,
    edit text NOT NULL,
    fix text NOT NULL,
    harness text NOT NULL,
    occurrences integer NOT NULL CHECK (occurrences > 0),
    calls integer NOT NULL,
    seconds numeric(14, 3) CHECK (seconds != 'NaN'),
    cost_usd numeric(14, 6) CHECK (cost_usd != 'NaN'),
    seen_at timestamptz CHECK (seen_at BETWEEN '1970-01-01' AND '9999-01-01'),
    PRIMARY KEY (repository, session_id, form),
    FOREIGN KEY (repository, session_id) REFERENCES ax.session ON DELETE CASCADE,
    CHECK (length(form || subject || mistake || error || edit || fix || harness) <= 4000)
);
CREATE INDEX ON ax.sighting (repository, form, seen_at);

-- A trial, as one machine that started it has it. `id` is a hash of the lesson's key.
CREATE TABLE ax.trial (
    repository text NOT NULL,
    id text NOT NULL,
    machine text NOT NULL,
    owner name NOT NULL DEFAULT current_user,
    locked_verdict text,
    PRIMARY KEY (repository, id, machine, owner)
);

-- A finished top-level session in a trial.
CREATE TABLE ax.assignment (
    repository text NOT NULL,
    session_id text NOT NULL,
    trial text NOT NULL,
    owner name NOT NULL DEFAULT current_user,
    arm text NOT NULL CHECK (arm IN ('given', 'withheld')),
    started_at timestamptz NOT NULL,
    is_hit boolean NOT NULL,
    is_delivered boolean NOT NULL,
    PRIMARY KEY (repository, session_id, trial),
    FOREIGN KEY (repository, session_id) REFERENCES ax.session ON DELETE CASCADE
);
CREATE INDEX ON ax.assignment (repository, trial, arm, started_at, session_id);

-- `sighting` added up, so that lessons cost no more to read as sessions pile up. Only its trigger writes it.
-- Rows are apart by `siblings`, which lets a session with two forms of one lesson be counted once.
CREATE TABLE ax.tally (
    repository text NOT NULL,
    id text NOT NULL,
    form text NOT NULL,
    siblings text[] NOT NULL,
    subject text NOT NULL,
    mistake text NOT NULL,
    error text NOT NULL,
    edit text NOT NULL,
    fix text NOT NULL,
    harness text NOT NULL,
    sessions bigint NOT NULL,
    occurrences bigint NOT NULL,
    calls bigint NOT NULL,
    seconds numeric NOT NULL,
    cost_usd numeric NOT NULL,
    PRIMARY KEY (repository, id)
);
CREATE INDEX ON ax.tally (repository, form);
CREATE INDEX ON ax.tally (repository) WHERE sessions = 0;

CREATE FUNCTION ax.add_up() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
    INSERT INTO ax.tally AS tally
    SELECT repository, md5(row(form, siblings, subject, mistake, error, edit, fix, harness)::text),
        form, siblings, subject, mistake, error, edit, fix, harness, sign * count(*), sign * sum(occurrences),
        sign * sum(calls), sign * coalesce(sum(seconds), 0), sign * coalesce(sum(cost_usd), 0)
    FROM changed GROUP BY repository, form, siblings, subject, mistake, error, edit, fix, harness
    ON CONFLICT (repository, id) DO UPDATE SET
        sessions = tally.sessions + excluded.sessions, occurrences = tally.occurrences + excluded.occurrences,
        calls = tally.calls + excluded.calls, seconds = tally.seconds + excluded.seconds,
        cost_usd = tally.cost_usd + excluded.cost_usd;
    DELETE FROM ax.tally WHERE sessions = 0 AND repository IN (SELECT repository FROM changed);
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION ax.add_up FROM PUBLIC;
CREATE TRIGGER added AFTER INSERT ON ax.sighting REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION ax.add_up();
CREATE TRIGGER removed AFTER DELETE ON ax.sighting REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION ax.add_up();

-- Whoever may connect to the database reads everything, and adds and removes only their own rows.
GRANT SELECT ON ax.tally TO PUBLIC;
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['machine', 'session', 'sighting', 'trial', 'assignment'] LOOP
        EXECUTE format('GRANT SELECT, INSERT, DELETE ON ax.%I TO PUBLIC', name);
        EXECUTE format('ALTER TABLE ax.%I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY read_all ON ax.%I FOR SELECT USING (true)', name);
        EXECUTE format('CREATE POLICY add_own ON ax.%I FOR INSERT WITH CHECK (owner = current_user)', name);
        EXECUTE format('CREATE POLICY remove_own ON ax.%I FOR DELETE USING (owner = current_user)', name);
    END LOOP;
    FOREACH name IN ARRAY ARRAY['sighting', 'assignment'] LOOP
        EXECUTE format('CREATE POLICY of_own_session ON ax.%1$I AS RESTRICTIVE FOR INSERT WITH CHECK (
            (SELECT owner FROM ax.session WHERE repository = %1$I.repository AND id = session_id) = current_user)', name);
    END LOOP;
END $$;
