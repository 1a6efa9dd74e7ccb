-- The files and folders that an accept made, so that an undo can take them away once they are empty.
CREATE TABLE made_path (path TEXT PRIMARY KEY);

-- What ax put into a user's file around a marker, such as blank lines and a heading. `marker` is empty for its section.
CREATE TABLE insertion (path TEXT NOT NULL, marker TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (path, marker));
