"""The commits that a git command made, as its output or its exit code shows."""

import re
from itertools import pairwise
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.base.text import without_escapes
from axctl.shell.blame import decides_exit
from axctl.shell.commands import head, only_pretends, working_segments

COMMITTING = ("commit", "cherry-pick", "revert", "rebase")
_SUMMARY = lazy_pattern(r"^\[(?P<where>[^\]\n]{1,300}) (?P<sha>[0-9a-f]{7,64})\] (?P<subject>.*)", re.MULTILINE)
_SHA = lazy_pattern(r"\b[0-9a-f]{7,64}\b")
_GIVES_MESSAGE = lazy_pattern(r"--message|-[a-z]*m")
_MOST_MENTIONS = 10


class Reported(NamedTuple):
    sha: str
    branch: str | None = None
    # None for a sha outside git's summary line, as after `git commit -q && git log`. It may be an older commit.
    subject: str | None = None


def reported_commits(command: str, output: str) -> list[Reported]:
    if not _SHA.search(output := without_escapes(output)):
        return []
    programs = (head(segment.words) for segment in working_segments(command))
    if not any(words[:1] == ["git"] and set(words[1:2]) & set(COMMITTING) for words in programs):
        return []
    found = []
    for match in _SUMMARY.finditer(output):
        # Git translates "detached HEAD" and "(root-commit)". A branch's name holds no space.
        branch = match["where"].partition(" (")[0]
        found.append(Reported(match["sha"], None if " " in branch else branch, match["subject"].strip()))
    return found or [Reported(sha) for sha in dict.fromkeys(_SHA.findall(output))][:_MOST_MENTIONS]


def quiet_commits(command: str, output: str) -> list[str]:
    """For a line that worked with no summary from git, as with `-q` or a proxy: the subject of each commit, or ""."""
    found = []
    for part in working_segments(command) if "nothing to commit" not in output else ():
        if head(part.words) == ["git", "commit"] and not only_pretends(part.words):
            message = next((word for flag, word in pairwise(part.words) if _GIVES_MESSAGE.fullmatch(flag)), "")
            subject = next((line.strip() for line in message.split("\n") if line.strip()[:1] not in "$"), "")
            # Where the exit code is another command's, a log that follows may show it.
            found += [subject] if decides_exit(command, part) or (subject and subject in output) else []
    return found
