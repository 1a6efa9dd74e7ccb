-- The one definition of a top-level session. A fork is one; a subagent is not, even when its parent is missing.
ALTER TABLE session ADD COLUMN is_top_level INTEGER GENERATED ALWAYS AS (relation IS NOT 'subagent');
