"""The one answer to which instruction files a harness loads."""

import os
from collections.abc import Iterable, Iterator, Sequence

from axctl import harnesses
from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.harnesses.declaration import InstructionFiles

_IMPORT = lazy_pattern(r"(?:^|(?<=\s))(?:\*\*)?@((?:[^\s\\*#]|\\ )+)")
_CODE_OR_COMMENT = lazy_pattern(
    r"(?ms)^[ \t>]*+(```+|~~~+)[^`\n]*+$.*?(?:^[ \t>]*+\1|\Z)|`[^`\n]*+`"
    r"|(^[ \t]*+<!--.*?(?:-->|\Z)|<!--(?:(?!\n\n|<!--).)*?-->)"
)
_LARGEST_READ = 2**20
_EVERY_FILE = {"**", "**/*"}


def text_of(path: str) -> str:
    """Empty for a file that cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LARGEST_READ)
    except OSError:
        return ""


_ALLOWING = tuple(
    f"{may} {verb} " for may in ("may", "may now", "can now", "free to", "fine to") for verb in ("run", "use", "edit")
)


def without_comments(text: str, kept: str = "\0") -> str:
    """Every line keeps its number. A comment that holds `kept` stays."""
    if "<!--" not in text:
        return text
    return _CODE_OR_COMMENT.sub(
        lambda one: "\n" * one[0].count("\n") if one[2] and kept not in one[0] else one[0], text
    )


def front_matter(path: str) -> dict[str, list[str]]:
    """Each key's items. Agents accept globs that YAML would refuse, and hooks have no time for its parser."""
    text, found, key = text_of(path), dict[str, list[str]](), ""
    for line in text.partition("\n---")[0].split("\n")[1:] if text.startswith("---") else ():
        if line[:1].isalpha():
            key, _, line = line.partition(":")
        items = found.setdefault(key.strip(), [])
        for item in line.partition(" #")[0].strip().removeprefix("- ").split(","):
            if items and items[-1].count("{") > items[-1].count("}"):
                item = f"{items.pop()},{item}"
            items += filter(None, [item.strip(" \t[]'\"")])
    return found


def globs_of(path: str, *keys: str) -> list[str]:
    """The paths that a rule file is limited to. Empty when it is for all."""
    matter = front_matter(path)
    globs = [glob for key in keys or ("paths", "applyTo", "globs") for glob in matter.get(key, ())]
    return [] if _EVERY_FILE.intersection(globs) else globs


def main_checkout(root: str) -> str:
    """That of a worktree, or else the checkout itself."""
    shared, is_worktree, _ = text_of(os.path.join(root, ".git")).removeprefix("gitdir: ").partition("/.git/worktrees/")
    return os.path.realpath(os.path.join(root, shared)) if is_worktree else root


def _existing(name: str, folder: str) -> list[str]:
    names = [name]
    if "*" in name and os.path.isdir(os.path.join(folder, os.path.dirname(name.partition("*")[0]))):
        import glob

        names = sorted(glob.glob(name, root_dir=folder, recursive=True))
    return list(filter(os.path.isfile, (os.path.join(folder, one) for one in names)))


def _chosen(choices: Iterable[Sequence[str]], folder: str, taken: Sequence[str] = ()) -> Iterator[str]:
    for group in choices:
        there = ([path for path in _existing(name, folder) if path not in taken] for name in group)
        yield from next(filter(None, there), [])


def imports(path: str, ends: str) -> dict[str, str]:
    """What each `@path` outside code and comments says, and the path that it leads to. That may not exist."""
    text = f"\n{text_of(path)}"
    # The start hook comes here, and compiling the patterns would cost it more than all the reading.
    named = _IMPORT.findall(_CODE_OR_COMMENT.sub(" ", text)) if any(f"{one}@" in text for one in "\n\t *") else []
    places = ((name, os.path.expanduser(name.rstrip(ends).replace("\\ ", " "))) for name in named if "\0" not in name)
    return {name: os.path.normpath(os.path.join(os.path.dirname(path), place)) for name, place in places}


def declared(harness: str, root: str | None) -> InstructionFiles:
    own = harnesses.harness(harness).instruction_files
    return own.configured(root or paths.home()) if own.configured else own


def _with_imports(own: InstructionFiles, named: Iterable[str]) -> dict[str, str | None]:
    """By real path, each with the file that imports it."""
    found: dict[str, str | None] = {}
    waiting: list[tuple[str, str | None, int]] = [
        (path, None, own.import_depth(path) if own.import_depth else 0) for path in named
    ]
    for path, importer, depth in waiting:
        is_there = os.path.isfile(path) and not (own.excluded and own.excluded(path))
        if is_there and (real := os.path.realpath(path)) not in found:
            found[real] = importer
            waiting += [(one, real, depth - 1) for one in (imports(real, own.import_ends).values() if depth else ())]
    return found


def _folders(own: InstructionFiles, root: str, start: str) -> list[str]:
    """Those whose files a session begins with, the outermost first."""
    below = [one for one in paths.ancestors(start) if one.startswith(root + os.sep)] if own.nested else []
    return [*below, root, *(paths.ancestors(root)[1:] if own.above else ())][::-1]


def _named(own: InstructionFiles, root: str | None, start: str | None = None) -> list[str]:
    users = list(_chosen(own.user(), "/"))
    if not root:
        return users
    # A worktree inside its main checkout has its own copy of that one's files.
    main = main_checkout(root)
    copied = [main + path[len(root) :] for path in _chosen(own.project, root)] if main != root else []
    folders = _folders(own, root, start or root)
    return [*users, *(path for one in folders for path in _chosen(own.project, one, users) if path not in copied)]


def importers(harness: str, root: str | None, start: str | None = None) -> dict[str, str | None]:
    """The real paths of what a session starts with, the user's own first, each with the file that imports it.

    `start` is the folder where it starts, by default the checkout's root.
    """
    own = declared(harness, (harnesses.harness(harness).instruction_files.above and start) or root)
    found = _with_imports(
        own, [one for one in _named(own, root, start) if not (own.conditional and own.conditional(one))]
    )
    return found | dict.fromkeys(filter(os.path.isfile, filter(None, [memory(harness, root)])))


def loaded(harness: str, root: str | None) -> list[str]:
    return list(importers(harness, root))


def loaded_text(harness: str, directory: str) -> str:
    """The words that reach a session which starts in a directory. ax's markers stay, though an agent may drop them."""
    start = os.path.realpath(directory)
    root = paths.checkout_root(start) or start
    cut = first_unread_lines(harness, root, [start])
    texts = (
        "\n".join(text_of(path).split("\n")[: cut.get(path, _LARGEST_READ) - 1])
        for path in importers(harness, root, start)
    )
    strips = harnesses.harness(harness).instruction_files.strips_comments
    return "\n".join(without_comments(text, "ax:") if strips and _has_other_comments(text) else text for text in texts)


def _has_other_comments(text: str) -> bool:
    return text.count("<!--") > text.count("<!--ax:") + text.count("<!--/ax:")


def memory(harness: str, root: str | None) -> str | None:
    """Where the harness keeps notes of its own on a checkout."""
    locate = declared(harness, root).memory
    return os.path.realpath(found[0]) if locate and root and (found := locate(root)) else None


def on_demand(harness: str, root: str, files: Iterable[str]) -> list[str]:
    """What is loaded only for some work: rules for some paths, and subfolders' own. `files` are the checkout's."""
    own = declared(harness, root)
    groups = [[name for name in group if "/" not in name] for group in own.project] if own.nested else []
    names = {name for group in groups for name in group}
    folders = sorted({os.path.dirname(file) for file in files if os.path.basename(file) in names} - {""})
    nested = (path for folder in folders for path in _chosen(groups, os.path.join(root, folder)))
    always = importers(harness, root)
    return [path for path in _with_imports(own, [*_named(own, root), *nested]) if path not in always]


def candidates(root: str) -> list[str]:
    """A checkout's files that some harness would load, if no other file took their place."""
    names = (name for harness in harnesses.HARNESSES for group in declared(harness, root).project for name in group)
    return list(dict.fromkeys(path for name in dict.fromkeys(names) for path in _existing(name, root)))


def mistaken(harness: str, root: str) -> list[str]:
    """Files that are written for a harness under a name that it passes over."""
    found = (path for name in declared(harness, root).mistaken for path in _existing(name, root))
    return [path for path in found if os.path.basename(path).lower() != "readme.md"]


def first_unread_lines(harness: str, root: str, starts: Iterable[str] = ()) -> dict[str, int]:
    """For each file that a size limit cuts, the first line not loaded whole, in a session at any of `starts`."""
    own, found = declared(harness, root), {}
    for start in (root, *starts) if own.largest_bytes is not None else ():
        room = max(own.largest_bytes or 0, 0)
        for path in (path for folder in _folders(own, root, start) for path in _chosen(own.project, folder)):
            try:
                with open(path, "rb") as file:
                    kept, rest = file.read(room), file.read(_LARGEST_READ)
            except OSError:
                continue
            if rest.strip():
                found[os.path.realpath(path)] = kept.count(b"\n") + 1
            room -= len(kept)
    if notes := own.memory and own.memory(root):
        path, most_lines, most_characters = notes
        text = text_of(path).rstrip()
        lines = text.split("\n")
        whole = lines if len(text) <= (most_characters or len(text)) else text[:most_characters].split("\n")[:-1]
        if (count := len(whole[:most_lines])) < len(lines):
            found[os.path.realpath(path)] = count + 1
    return found


def loaders(root: str | None) -> dict[str, list[str]]:
    """Every loaded file, with the harnesses that load it."""
    found: dict[str, list[str]] = {}
    for name in harnesses.HARNESSES:
        for path in loaded(name, root):
            found.setdefault(path, []).append(name)
    return found


def loaded_since(harness: str, root: str | None) -> dict[str, str]:
    """For each loaded file, when both it and the imports that lead to it were there. Empty when git cannot say."""
    from axctl.base.added import added_at

    found: dict[str, str] = {}
    for path, importer in importers(harness, root).items():
        imported = (found[importer], added_at(importer, os.path.basename(path))) if importer else ()
        found[path] = max([added_at(path), *imported])
    return found


def has_words(root: str, words: str) -> bool:
    """Whether a loaded file of a checkout, or of its main one, has some words, however they are wrapped.

    They do not count in a comment, when struck through, or right after words that allow them.
    """
    texts = (without_comments(text_of(path)) for place in {root, main_checkout(root)} for path in loaders(place))
    paragraphs = (" ".join(one.split()) for text in texts for one in text.replace("~~~", "").split("\n\n"))
    standing = (part for paragraph in paragraphs for part in paragraph.split("~~")[::2])
    befores = (before for part in standing for before in part.split(words)[:-1])
    return any(not before.lower().removesuffix("`").endswith(_ALLOWING) for before in befores)
