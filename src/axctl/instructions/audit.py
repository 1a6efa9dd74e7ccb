"""The audit of a checkout's instruction files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from axctl.base import branches, git, paths
from axctl.base.errors import NotFoundError
from axctl.base.period import last_days
from axctl.base.redaction import redact
from axctl.harnesses import known_source
from axctl.harnesses.instruction_files import main_checkout
from axctl.instructions import misleading, rules, unread
from axctl.instructions.findings import BY_HARM, Finding, RawFinding
from axctl.instructions.inventory import Checkout, labels
from axctl.instructions.rules import Rule
from axctl.instructions.sections import Section, sections
from axctl.lessons import tasks
from axctl.store.database import Store

COST_DAYS = 30
_RECOGNISERS = (
    misleading.failing_commands,
    misleading.missing_paths,
    unread.unread_files,
    unread.dead_imports,
    unread.cut_files,
)


@dataclass(frozen=True)
class InstructionFile:
    path: str
    # project, above (in a folder above the checkout), user or memory.
    owner: str
    tokens: int
    # Of the agents that work here, or of all when that is not known: those that load it, and those that could.
    loaded_by: list[str]
    would_be_loaded_by: list[str]
    # Loaded only for work on some paths.
    is_on_demand: bool
    # In the last 30 days, at its size today. None when no priced session carried it.
    cost_usd: float | None
    text: str | None


@dataclass(frozen=True)
class Audit:
    root: str
    # The agents that work here.
    agents: list[str]
    files: list[InstructionFile]
    # The most harmful first.
    findings: list[Finding]
    rules: list[Rule]
    # Sentences that give an order and have no check.
    unchecked_rules: int
    # Of the files that every session loads, the largest first; and the sessions of the last 30 days.
    sections: list[Section]
    sessions: int
    # What could not be checked, and why.
    unknown: list[str]

    @property
    def passes_strict(self) -> bool:
        return not any(finding.fails_strict for finding in self.findings)


def checkout_at(store: Store, directory: str, agents: Sequence[str] = ()) -> Checkout:
    if not os.path.isdir(directory):
        raise NotFoundError(f"{directory} is not a directory")
    return Checkout(store, paths.current_root(directory), [known_source(name) or "" for name in agents])


def examine(checkout: Checkout) -> tuple[list[Rule], list[RawFinding]]:
    known, found = rules.measured(checkout)
    found += [one for recognise in _RECOGNISERS for one in recognise(checkout)]
    # A sentence that a file has twice is mended one at a time.
    found = list({one.id: one for one in reversed(found)}.values())[::-1]
    return known, sorted(found, key=lambda one: (BY_HARM.index(one.kind), -one.sessions))


@lru_cache(maxsize=8)
def _slot(_basis: object) -> list[tuple[list[Rule], list[RawFinding]]]:
    """The dashboard and MCP ask again and again."""
    return []


def _basis(checkout: Checkout) -> object:
    """All that the findings depend on."""
    store = checkout.store.connection.filename
    watched = (store, f"{store}-wal", *(os.path.join(checkout.root, name) for name in tasks.FILES))
    return (
        (
            checkout.root,
            *checkout.agents,
            git.git(checkout.root, "rev-parse", "HEAD"),
            hash(tuple(checkout.tree.files)),
        ),
        tuple((file.path, file.text, *file.loaders) for file in checkout.files),
        tuple((path, os.stat(path).st_mtime_ns) for path in watched if os.path.isfile(path) and os.path.getsize(path)),
    )


def checkouts_of(store: Store, repository_id: str | None) -> tuple[str | None, list[str]]:
    """For a face with no directory: a repository, by default this one or the latest worked in, and its checkouts.

    The one that the face was started in comes first, and side worktrees last.
    """
    sql = """SELECT checkout.repository_id, checkout.path FROM checkout
        JOIN repository ON repository.id = checkout.repository_id
        LEFT JOIN session ON checkout_id = checkout.id WHERE checkout.repository_id = ifnull(?, checkout.repository_id)
        GROUP BY checkout.id ORDER BY is_workspace, max(ended_at) DESC, checkout.path"""
    there = [(owner, path) for owner, path in store.rows(sql, (repository_id,)) if os.path.isdir(path)]
    here = paths.current_root(os.getcwd())
    there.sort(key=lambda one: one[1] != here)
    own = [path for owner, path in there if owner == there[0][0]]
    own = list(dict.fromkeys([*own, *filter(os.path.isdir, map(main_checkout, own))]))
    return there[0][0] if there else repository_id, sorted(own, key=lambda path: (path != here, is_side_worktree(path)))


def is_side_worktree(root: str) -> bool:
    return branches.shared_directory(root) != os.path.realpath(os.path.join(root, ".git")) and os.path.isfile(
        os.path.join(root, ".git")
    )


def audit(store: Store, directory: str, agents: Sequence[str] = (), *, with_text: bool = False) -> Audit:
    """`agents` says who works here, in place of the sessions."""
    checkout = checkout_at(store, directory, agents)
    if not (kept := _slot(_basis(checkout))):
        kept.append(examine(checkout))
    known, found = kept[0]
    costs = checkout.costs(last_days(COST_DAYS))
    files = [
        InstructionFile(
            file.name,
            file.owner,
            file.tokens,
            ours := [name for name in file.loaders if name in checkout.agents or not checkout.agents],
            [name for name in file.loaders if name not in ours],
            bool(ours) and not set(ours) & set(file.always),
            costs.get(file.path),
            redact(file.text) if with_text else None,
        )
        for file in checkout.files
    ]
    shown, rest, parts = (
        [one.shown() for one in found],
        rules.unchecked(checkout, known),
        sections(checkout, last_days(COST_DAYS), costs),
    )
    return Audit(checkout.root, checkout.agents, files, shown, known, rest, *parts, _unknown(checkout))


def most_telling(found: Audit) -> InstructionFile | None:
    """The file with the most harmful finding, or else the first."""
    worst = found.findings[0].path if found.findings else None
    return min(found.files, key=lambda file: file.path != worst, default=None)


def _unknown(checkout: Checkout) -> list[str]:
    found = []
    if not checkout.harness_of:
        found.append(
            "ax has no sessions from this repository, so it cannot know what these files cost, which rules are "
            "broken or restated, or which lines mislead. `ax ingest` reads sessions."
        )
    if not checkout.agents:
        found.append(f"It cannot know which agents work here; `--agent` names them.{_left_out(checkout)}")
    if not paths.checkout_root(checkout.root):
        found.append("This is not a git repository, so rules have no dates and removed paths are not known.")
    elif refusal := git.refusal(checkout.root):
        found.append(f"Rules have no dates and removed paths are not known, because {refusal}.")
    elif checkout.is_shallow:
        found.append(
            "This clone is shallow, so older rules have no true date and paths removed earlier are not known. "
            "`git fetch --unshallow` gets them."
        )
    return found


def _left_out(checkout: Checkout) -> str:
    """The likeliest surprise: a file that only an agent with a file of its own passes over."""
    own = [file for file in checkout.files if file.owner == "project" and file.always]
    widest = max(own, key=lambda file: len(file.always), default=None)
    others = sorted({name for file in own for name in file.always} - set(widest.always if widest else ()))
    return f" {labels(others)} would not read {widest.name}." if widest and others else ""
