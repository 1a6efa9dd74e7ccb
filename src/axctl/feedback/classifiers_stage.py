"""Label corrections, directions and requests for verification."""

from axctl.feedback.classifiers import CLASSIFIERS, REACTION_EVENT
from axctl.feedback.labelling import label_turns
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    return label_turns(context, "classifiers", [one for one in CLASSIFIERS if one is not REACTION_EVENT])


STAGE = Stage("classifiers", run)
