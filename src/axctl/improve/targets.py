"""Where a proposal's change goes, and which harnesses read it there."""

import os
from contextlib import suppress

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.briefing import files as briefing
from axctl.improve.model import Proposal
from axctl.store.database import Store
from axctl.store.repositories import known_places
from axctl.userfiles import files

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_OWN_FILE = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}
_READ_AGENTS_MD = ("codex", "pi", "omp", "opencode", "cursor", "copilot")
_IMPORTS_AGENTS_MD = lazy_pattern(r"(?:^|\s)@(?:\./)?AGENTS\.md\b")


def user_instruction_files() -> dict[str, str]:
    return {
        "claude": paths.claude_home("CLAUDE.md"),
        "codex": paths.codex_home("AGENTS.md"),
        "pi": paths.pi_home("AGENTS.md"),
        "opencode": paths.config_home("opencode", "AGENTS.md"),
        "gemini": paths.home(".gemini", "GEMINI.md"),
    }


def repository_root(store: Store, repository_id: str, directory: str | None = None) -> str:
    """The checkout that the user is in, else one that exists, else where the repository used to be."""
    if directory and briefing.place_of(directory, known_places(store)) == repository_id:
        return paths.current_root(directory)
    sql = """SELECT path FROM checkout JOIN repository ON repository.id = repository_id WHERE repository_id = ?
        ORDER BY path IS NOT root_path, worktree_name NOT NULL, path"""
    # A repository that no ingest has seen goes by its path.
    known: list[str] = store.column(sql, (repository_id,)) or [repository_id]
    return next(filter(os.path.isdir, known), known[0])


def root_of(store: Store, proposal: Proposal, directory: str | None = None) -> str:
    if proposal.repository_id:
        return repository_root(store, proposal.repository_id, directory)
    return paths.current_root(directory or paths.home())


def readable_text(path: str) -> str:
    """Empty for a file that cannot be read; whoever writes to it reports why."""
    with suppress(OSError, RefusedError):
        return files.read_text(path)
    return ""


def _defers_to_agents_md(path: str) -> bool:
    shared = os.path.join(os.path.dirname(path), "AGENTS.md")
    is_same = os.path.realpath(path) == os.path.realpath(shared)
    return os.path.exists(shared) and (is_same or bool(_IMPORTS_AGENTS_MD.search(readable_text(path))))


def _instruction_file(proposal: Proposal, root: str) -> str:
    if blamed := proposal.payload.get("blame_path"):
        return os.path.join(root, blamed)
    if named := proposal.payload.get("file"):
        return os.path.normpath(os.path.join(root, os.path.expanduser(named)))
    harnesses = proposal.harnesses or ["claude"]
    if not proposal.repository_id:
        known = user_instruction_files()
        return next((known[harness] for harness in harnesses if harness in known), os.path.join(root, "AGENTS.md"))
    own = os.path.join(root, _OWN_FILE.get(harnesses[0], "AGENTS.md"))
    return os.path.join(root, "AGENTS.md") if _defers_to_agents_md(own) else own


def target(proposal: Proposal, root: str) -> str:
    if planned := proposal.payload.get("artifact_path"):
        return planned
    if proposal.form == "guidance":
        return _instruction_file(proposal, root)
    claude = os.path.join(root, ".claude") if proposal.repository_id else paths.claude_home()
    skills = os.path.expanduser(os.environ.get("AX_SKILLS_SCAFFOLD_DIR") or os.path.join(claude, "skills"))
    parts = {
        "skill": (os.path.abspath(skills), proposal.slug, "SKILL.md"),
        "subagent": (claude, "agents", f"{proposal.slug}.md"),
        "hook": (claude, "settings.json"),
        "automation": (root, ".ax", "interventions", proposal.id, "AUTOMATION.md"),
        "harness_check": (root, "tests", "harness", f"{proposal.id}.md"),
    }
    return os.path.join(*parts[proposal.form])


def readers(path: str) -> list[str]:
    """The harnesses that read a file; empty when that is not particular to any."""
    folder, name = os.path.split(path)
    if owners := [harness for harness, known in user_instruction_files().items() if _is_same(known, path)]:
        return owners
    if name in INSTRUCTION_FILES:
        found = list(_READ_AGENTS_MD) if _is_same(path, os.path.join(folder, "AGENTS.md")) else []
        for harness, own_name in _OWN_FILE.items():
            own = os.path.join(folder, own_name)
            if _is_same(path, own) or (name == "AGENTS.md" and _defers_to_agents_md(own)):
                found.append(harness)
        return sorted(found)
    homes = {"claude": paths.claude_home(), "codex": paths.codex_home()}
    nearest = paths.ancestors(folder)[:3]
    return [
        harness
        for harness, home in homes.items()
        if any(above == home or os.path.basename(above) == f".{harness}" for above in nearest)
    ]


def _is_same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
