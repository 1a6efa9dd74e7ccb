"""The name of a model, without what gateways and harnesses add to it."""

from axctl.base.patterns import lazy_pattern

_HOST_PREFIX = lazy_pattern(r"^(?:[a-z-]{2,12}\.)?(?:anthropic|openai)\.")
_DECORATION = lazy_pattern(r"(?:[-@](?:20\d{6}|20\d\d-\d\d-\d\d)|[-@]latest|@default)?(?:-v\d:\d)?(?:\[\w+\])?$")
# Only a host adds these. Elsewhere a `-v2` is part of the name.
_HOST_VERSION = lazy_pattern(r"-v\d(?=(?:\[\w+\])?$)")


def is_regional_bedrock(model: str) -> bool:
    """Bedrock serves a request within one region, unless the model's name starts with `global.`."""
    name = model.strip().lower().rpartition("/")[2]
    return bool(_HOST_PREFIX.match(name)) and "anthropic." in name and not name.startswith("global.")


def plain_name(model: str) -> str:
    """`us.anthropic.claude-sonnet-4-5-20250929-v1:0` and `anthropic/claude-sonnet-4.5` give the same name."""
    name, is_hosted = _HOST_PREFIX.subn("", model.strip().lower().rpartition("/")[2])
    name = _HOST_VERSION.sub("", name) if is_hosted else name
    return _DECORATION.sub("", name, count=1).replace(".", "-")
