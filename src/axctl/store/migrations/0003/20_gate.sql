-- Why a mined lesson waits for the user (lessons/gate.py).
ALTER TABLE lesson ADD COLUMN held_back TEXT;
