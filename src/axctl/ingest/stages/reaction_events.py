"""Label what each reply to the agent is about."""

from axctl.ingest.labelling import label_turns
from axctl.ingest.request import Context, Counts, Stage
from axctl.rules.classifiers import REACTION_EVENT


def run(context: Context) -> Counts:
    return label_turns(context, "reaction-events", [REACTION_EVENT])


STAGE = Stage("reaction-events", run, after=("signals",))
