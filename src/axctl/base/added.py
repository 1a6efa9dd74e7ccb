"""Since when a file of a checkout has been there, so that earlier sessions are not charged for it."""

import os

from axctl.base import clock, git


def added_at(path: str, words: str | None = None) -> str:
    """When it was written on any branch, or first held some words. Empty when nothing says."""
    folder, name = os.path.split(path)
    change = f"-S{words}" if words else "--diff-filter=A"
    asked = ("--no-follow", "--no-renames", "--root", "--full-history", "--format=%at", "--no-patch", change)
    listed = git.log(folder, *asked, "HEAD", "--branches", "--remotes", "--", f":(literal){name}")
    if listed:
        return min(map(git.time_of, listed.split()))
    # Words that the commits of a file lack are new. A file that git never had may have been there all along.
    is_new = words and os.path.isfile(path) and git.git(folder, "ls-files", "--", f":(literal){name}")
    return (clock.normalize(os.path.getmtime(path)) or "") if is_new else ""
