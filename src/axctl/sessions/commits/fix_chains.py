"""Fixes that followed a feature closely, and the directories where they gather."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from axctl.base import clock
from axctl.base.file_kinds import is_changelog, is_documentation, is_generated
from axctl.base.patterns import lazy_pattern
from axctl.base.text import counted

MOST_DAYS = 14
MOST_FILES = 50
_NAMED_FILES = 3
_REVERTED_SHA = lazy_pattern(r"(?i)\breverts?(?: commit)? ([0-9a-f]{7,64})\b")
_SHORTEST_SHA = 7


class TypedCommit(NamedTuple):
    sha: str
    ts: str
    kind: str
    subject: str
    body: str
    files: list[str]


class Chain(NamedTuple):
    fix_sha: str
    feature_sha: str
    ts: str
    days_between: float
    confidence: str
    files: list[str]


class Candidate(NamedTuple):
    directory: str
    name: str
    trigger_pattern: str
    suspected_gap: str
    proposed_behavior: str
    expected_impact: str
    confidence: str
    files: list[str]
    fix_shas: list[str]
    last_seen: str


def _written(commit: TypedCommit) -> set[str]:
    return {file for file in commit.files if not (is_generated(file) or is_changelog(file))}


def fix_chains(commits: list[TypedCommit]) -> list[Chain]:
    """The chains among one repository's commits."""
    # Of two commits made in one second, the feature came first.
    ordered = sorted(commits, key=lambda commit: (commit.ts, commit.kind != "feature", commit.sha))
    by_sha = {commit.sha[:_SHORTEST_SHA]: commit for commit in ordered}
    by_subject: dict[str, TypedCommit] = {}
    last_feature: dict[str, TypedCommit] = {}
    chains = []
    for commit in ordered:
        files = _written(commit) if len(commit.files) <= MOST_FILES else set()
        if commit.kind == "feature":
            last_feature |= dict.fromkeys(files, commit)
        elif commit.kind == "fix" and (features := [last_feature[file] for file in files if file in last_feature]):
            chain = _chain(commit, max(features, key=lambda one: (one.ts, one.sha)))
            if chain.days_between <= MOST_DAYS:
                chains.append(chain)
        elif commit.kind == "revert":
            named = _REVERTED_SHA.search(f"{commit.subject}\n{commit.body}")
            quoted = commit.subject.partition(" ")[2].strip('"')
            if reverted := (named and by_sha.get(named[1][:_SHORTEST_SHA].lower())) or by_subject.get(quoted):
                chains.append(_chain(commit, reverted))
        by_subject[commit.subject] = commit
    return chains


def _chain(fix: TypedCommit, feature: TypedCommit) -> Chain:
    shared = sorted(_written(fix) & _written(feature))
    days = round(clock.seconds_between(feature.ts, fix.ts) / 86400, 4)
    return Chain(fix.sha, feature.sha, fix.ts, days, "high" if len(shared) > 1 else "medium", shared)


def skill_candidates(project: str, chains: list[Chain]) -> list[Candidate]:
    fixed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    fixes: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for chain in chains:
        for file in chain.files:
            directory = "/".join(file.split("/")[:-1][:2]) or "."
            fixed[directory][file] += 1
            fixes[directory][chain.fix_sha] = chain.ts
    return [_candidate(project, directory, fixed[directory], fixes[directory]) for directory in sorted(fixed)]


def _candidate(project: str, directory: str, fixed: Counter[str], fixes: dict[str, str]) -> Candidate:
    files = sorted(fixed, key=lambda file: (is_documentation(file), -fixed[file], file))[:_NAMED_FILES]
    is_root = directory == "."
    place = "at the top of the repository" if is_root else f"in {directory}"
    return Candidate(
        directory,
        re.sub(r"[\W_]+", "-", f"{project} {'root' if is_root else directory} checklist".lower()).strip("-"),
        "*" if is_root else f"{directory}/**",
        f"Features {place} needed {counted(len(fixes), 'fix commit')} soon after they landed.",
        f"Before finishing a change {place}, run the checks that cover {', '.join(files)}.",
        f"Fewer follow-up fixes {place}.",
        ("low", "medium", "high")[min(len(fixes), 3) - 1],
        files,
        sorted(fixes, key=lambda sha: (fixes[sha], sha)),
        max(fixes.values()),
    )
