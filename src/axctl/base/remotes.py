"""One spelling for a git remote, so that clones over SSH and HTTPS agree."""

from axctl.base.patterns import lazy_pattern

_REMOTE = lazy_pattern(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/]*@)?([^/:]+):(?!//))(.+)")


def normalized_remote(url: str) -> str | None:
    """`host/owner/name`; None for a remote that is a local path."""
    if not (match := _REMOTE.fullmatch(url.strip().lower())):
        return None
    return f"{match[1] or match[2]}/{match[3].strip('/').removesuffix('.git')}"
