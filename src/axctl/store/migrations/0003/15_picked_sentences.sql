-- A sentence that a pattern picked from the person's words waits for them to accept it.
UPDATE lesson SET is_harmless = 0 WHERE mined_by IN ('lasting', 'absolutes');
