"""How ax opens a message to an agent. Some harnesses save it as the user's, and this is what tells it apart."""

VOICE = "[ax] "
OPENINGS = (VOICE, "[ax ", "ax asks for a short retro")
