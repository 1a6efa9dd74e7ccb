"""The name of a model, without what gateways and harnesses add to it."""

from axctl.base.patterns import lazy_pattern

_HOST_PREFIX = lazy_pattern(r"^(?:[a-z-]{2,12}\.)?(?:anthropic|openai)\.")
_DECORATION = lazy_pattern(r"(?:[-@](?:20\d{6}|20\d\d-\d\d-\d\d)|-latest)?(?:-v\d:\d)?(?:\[\w+\])?$")


def plain_name(model: str) -> str:
    """`us.anthropic.claude-sonnet-4-5-20250929-v1:0` and `anthropic/claude-sonnet-4.5` give the same name."""
    name = _HOST_PREFIX.sub("", model.strip().lower().rpartition("/")[2])
    return _DECORATION.sub("", name, count=1).replace(".", "-")
