"""Label corrections, directions and requests for verification."""

from axctl.ingest.labelling import label_turns
from axctl.ingest.request import Context, Counts, Stage
from axctl.rules.classifiers import CLASSIFIERS, REACTION_EVENT


def run(context: Context) -> Counts:
    return label_turns(context, "classifiers", [one for one in CLASSIFIERS if one is not REACTION_EVENT])


STAGE = Stage("classifiers", run, after=("signals",))
