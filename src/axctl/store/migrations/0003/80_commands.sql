-- Claude Code's Monitor runs a shell line, also in sessions whose transcripts are gone.
UPDATE tool_call_row SET kind = 'shell', command = input ->> '$.command'
WHERE name = 'Monitor' AND iif(json_valid(input), json_type(input, '$.command') = 'text', 0);

-- A command that the harness answers by itself is housekeeping too, whether or not the list has it yet.
DROP VIEW housekeeping_use;
CREATE VIEW housekeeping_use AS
SELECT * FROM skill_use u
WHERE evidence IN ('slash_command', 'tool') AND name NOT IN (SELECT name FROM skill) AND (
    name IN (SELECT name FROM builtin_command WHERE is_housekeeping)
    OR evidence = 'slash_command' AND NOT instr(name, ':') AND name NOT IN (SELECT name FROM builtin_command)
        AND (SELECT text LIKE '<local-command-stdout>%' FROM turn
            WHERE session_id = u.session_id AND seq > u.turn_seq ORDER BY seq LIMIT 1));
