"""Label what each reply to the agent is about."""

from axctl.feedback.classifiers import REACTION_EVENT
from axctl.feedback.labelling import label_turns
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    return label_turns(context, "reaction-events", [REACTION_EVENT])


STAGE = Stage("reaction-events", run)
