-- Claude Code's Monitor runs a shell line, also in sessions whose transcripts are gone.
UPDATE tool_call_row SET kind = 'shell', command = input ->> '$.command'
WHERE name = 'Monitor' AND iif(json_valid(input), json_type(input, '$.command') = 'text', 0);
