"""What the address of a pull request says."""

from axctl.base.patterns import lazy_pattern

_ADDRESS = lazy_pattern(r"/([\w.-]{1,100})/(?:pull|-/merge_requests)/(\d{1,9})\b")


def addressed_in(text: str) -> list[tuple[str, str]]:
    """Each one's repository, without the owner, which a fork changes; and its number."""
    return [(name.lower(), number) for name, number in _ADDRESS.findall(text)]


def repository_in(url: str | None) -> str:
    return next((name for name, _ in addressed_in(url or "")), "")
