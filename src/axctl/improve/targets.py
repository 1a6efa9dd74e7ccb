"""Where a proposal's change goes, and which harnesses read it there."""

import os
from collections.abc import Callable

from axctl import harnesses
from axctl.base import paths
from axctl.briefing import files as briefing
from axctl.briefing import notes
from axctl.harnesses import instruction_files as loading
from axctl.harnesses import settings
from axctl.harnesses.wiring import Wiring
from axctl.improve.proposals import Proposal
from axctl.lessons.adding import says_the_same
from axctl.store.database import Store
from axctl.store.repositories import known_places
from axctl.userfiles import files

_PERSONAL = (".override.", ".local.", "*")
_HARNESSES_USED = "SELECT DISTINCT source FROM session WHERE repository_id = ifnull(?, repository_id)"


def _choices(harness: str, root: str | None) -> list[list[str]]:
    """A harness's groups of instruction files in a checkout, or else the user's. It loads the first of each."""
    declared = harnesses.harness(harness).instruction_files
    return [
        [os.path.join(root or "", name) for name in group] for group in (declared.project if root else declared.user())
    ]


def instruction_files(root: str | None) -> list[str]:
    """Every file that some harness could load as a checkout's instructions, or else as the user's."""
    named = (path for name in harnesses.HARNESSES for group in _choices(name, root) for path in group)
    return [path for path in dict.fromkeys(named) if "*" not in path]


def user_folders() -> list[str]:
    return list(dict.fromkeys(map(os.path.dirname, instruction_files(None))))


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


def _hides_another(path: str, root: str | None) -> bool:
    """Whether making this file would stop some harness from loading one that it loads now."""
    groups = (group for name in harnesses.HARNESSES for group in _choices(name, root) if path in group)
    return not os.path.lexists(path) and any(
        any(map(os.path.isfile, group[group.index(path) :]))
        and not any(map(os.path.isfile, group[: group.index(path)]))
        for group in groups
    )


def _affected(proposal: Proposal) -> list[str]:
    """The most affected first, and then the rest."""
    known = [name for name in proposal.harnesses if name in harnesses.HARNESSES]
    return list(dict.fromkeys([*known, *(one.name for one in settings.chosen()), *harnesses.HARNESSES]))


def _in_this_checkout(path: str, line: str, root: str) -> str:
    """A line that was found in another worktree is corrected here, if it is here too, and never in a side one."""
    other = paths.checkout_root(os.path.dirname(path))
    own = os.path.join(root, os.path.relpath(path, other)) if other else path
    is_side = bool(other) and loading.main_checkout(other or "") != other
    return own if is_side or line in files.readable_text(own) else path


def _instruction_file(proposal: Proposal, root: str) -> str:
    """One that the most affected harness loads or would load, unless making it would switch off another."""
    if blamed := proposal.payload.get("blame_path"):
        return _in_this_checkout(os.path.join(root, blamed), proposal.payload["blame_text"], root)
    place = root if proposal.repository_id else None
    if named := proposal.payload.get("file"):
        path = os.path.normpath(os.path.join(root, os.path.expanduser(named)))
        if not _hides_another(path, root) and not _hides_another(path, None):
            return path
    loaders = loading.loaders(place)
    shared = [
        path for path in instruction_files(place) if not any(mark in os.path.basename(path) for mark in _PERSONAL)
    ]
    existing = [path for path in shared if os.path.realpath(path) in loaders]
    # Of several, the one that most harnesses load.
    existing.sort(key=lambda path: (-len(loaders[os.path.realpath(path)]), os.path.islink(path)))
    harness = _affected(proposal)[0]
    loaded = [path for path in existing if harness in loaders[os.path.realpath(path)]]
    own = [path for group in _choices(harness, place)[:1] for path in group if path in shared][:1]
    # A file of this user's has switched the shared one off, and a new shared one would do that to everyone.
    is_switched_off = not loaded and any(map(os.path.isfile, _choices(harness, place)[0] if own else ()))
    personal = [
        path
        for group in _choices(harness, place)
        for path in group
        if is_switched_off and ".local." in os.path.basename(path)
    ]
    harmless = [path for path in (*loaded, *personal, *own, *existing, *shared) if not _hides_another(path, place)]
    return harmless[0]


def _first_folder(proposal: Proposal, folders: Callable[[Wiring], list[str]]) -> str:
    return next(found[0] for name in _affected(proposal) if (found := folders(harnesses.harness(name).wiring)))


def target(proposal: Proposal, root: str) -> str:
    if planned := proposal.payload.get("artifact_path"):
        return planned
    place = root if proposal.repository_id else None
    match proposal.form:
        case "guidance":
            return _instruction_file(proposal, root)
        case "skill":
            chosen = os.environ.get("AX_SKILLS_SCAFFOLD_DIR") or _first_folder(
                proposal, lambda one: one.skill_folders(place)
            )
            return os.path.join(os.path.abspath(os.path.expanduser(chosen)), proposal.slug, "SKILL.md")
        case "subagent":
            return os.path.join(_first_wiring().agent_folders(place)[0], f"{proposal.slug}.md")
        case "hook":
            return _first_wiring().resolved((path for _, path in _first_wiring().hook_settings), place)[0]
        case "automation":
            return os.path.join(root, ".ax", "interventions", proposal.id, "AUTOMATION.md")
    return os.path.join(root, "tests", "harness", f"{proposal.id}.md")


def _first_wiring() -> Wiring:
    """Subagents and hooks are drafted in the format of the first harness."""
    return harnesses.harness(harnesses.HARNESSES[0]).wiring


def skill_links(store: Store, proposal: Proposal, root: str) -> tuple[str, ...]:
    """Where else a skill must show for every harness that the user has to find it."""
    place, folder = root if proposal.repository_id else None, os.path.dirname(target(proposal, root))
    used = {*store.column(_HARNESSES_USED, (proposal.repository_id,)), *(one.name for one in settings.chosen())}
    served = [os.path.dirname(folder)]
    for name in () if os.environ.get("AX_SKILLS_SCAFFOLD_DIR") else harnesses.HARNESSES:
        folders = harnesses.harness(name).wiring.skill_folders(place)
        if name in used and not any(_is_same(one, other) for one in folders for other in served):
            served += folders[:1]
    links = (os.path.join(other, os.path.basename(folder)) for other in served[1:])
    return tuple(link for link in links if not os.path.lexists(link))


def readers(path: str) -> list[str]:
    """The harnesses that read a file; empty when that is not particular to any."""
    root = paths.checkout_root(folder := os.path.dirname(path))
    if found := loading.loaders(root or folder).get(os.path.realpath(path)):
        return sorted(found)
    places = {None, root, *paths.ancestors(folder)[:4]}
    return sorted(one.name for one in harnesses.every() if any(_reads(one.wiring, place, path) for place in places))


def _reads(wiring: Wiring, root: str | None, path: str) -> bool:
    skill = os.path.join(os.path.basename(os.path.dirname(path)), "SKILL.md")
    own = [
        *(os.path.join(folder, skill) for folder in wiring.skill_folders(root)),
        *(os.path.join(folder, os.path.basename(path)) for folder in wiring.agent_folders(root)),
        *wiring.resolved((declared for _, declared in wiring.hook_settings), root),
    ]
    return any(_is_same(path, one) for one in own)


def _is_same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def is_in_place(store: Store, proposal: Proposal) -> bool:
    """Whether the target already says it, or a skill of that name is installed."""
    if proposal.form == "skill":
        sql = "SELECT 1 FROM skill WHERE name = ? AND status = 'live' AND coalesce(repository_id = ?, true)"
        return bool(store.value(sql, (proposal.slug, proposal.repository_id)))
    if proposal.form != "guidance" or "blame_path" in proposal.payload:
        return False
    content = files.readable_text(target(proposal, root_of(store, proposal)))
    # With its marker there it was pasted, and `lint` will accept it.
    if not content or f"ax:{proposal.id}" in content:
        return False
    text, lines = proposal.payload.get("rule", proposal.text), (line.lstrip("-*> ") for line in content.split("\n"))
    return notes.states(notes.folded(content), text) or any(says_the_same(text, line) for line in lines)
