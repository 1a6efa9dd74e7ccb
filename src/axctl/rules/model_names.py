"""The name of a model, without what gateways and harnesses add to it."""

import re

_HOST_PREFIX = re.compile(r"^(?:[a-z-]{2,12}\.)?(?:anthropic|openai)\.")
_DECORATION = re.compile(r"(?:[-@](?:20\d{6}|20\d\d-\d\d-\d\d)|-latest)?(?:-v\d:\d)?(?:\[\w+\])?$")


def plain_name(model: str) -> str:
    """`us.anthropic.claude-sonnet-4-5-20250929-v1:0` and `anthropic/claude-sonnet-4.5` give the same name."""
    name = _HOST_PREFIX.sub("", model.strip().lower().rpartition("/")[2])
    return _DECORATION.sub("", name, count=1).replace(".", "-")
