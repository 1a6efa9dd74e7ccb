"""The person's turns, for the kinds of lesson that need no model."""

from axctl.lessons.learning import quotes
from axctl.lessons.learning.turns import NOT_OUR_OWN
from axctl.lessons.model import Evidence
from axctl.store.database import Store

# Beyond this a turn is a plan or a paste, which only a model can tell from the person's own words.
_LONGEST_TURN = 4_000
_SAID = f"""{quotes.TURNS}, text AS quote FROM session JOIN turn ON session_id = session.id
    WHERE kind = 'human' AND repository_id NOT NULL AND length(text) <= {_LONGEST_TURN} AND {NOT_OUR_OWN}
    ORDER BY ts, turn.id"""


def human_turns(store: Store) -> list[Evidence]:
    """Oldest first, each quoted whole."""
    return store.all(Evidence, _SAID)
