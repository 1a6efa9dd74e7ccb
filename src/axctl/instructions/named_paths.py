"""The paths that an instruction file names, and what git knows of those that are not there."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from axctl.base import git, paths
from axctl.base.patterns import prose_pattern
from axctl.instructions.prose import Passage, masked, spans

_WORD = re.compile(r"(?<![\w./~$*:<>{}\]@-])(?:@(?=[\w./-]+\.md\b))?(/?[\w.][\w.-]*+(?:/[\w.-]++)*+/?)(?![*<{\[/])")
# Cursor writes `mdc:` before a path from the root.
_LINK = re.compile(r"\[[^\[\]]*\]\((?:mdc:)?([^)#\s]*)[^()]*\)")
# Chinese, Japanese and Korean leave no space around a path.
_UNSPACED = re.compile(r"[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]+")
_TREE = re.compile(r"[├└]─")
_FILE_NAME = re.compile(r"[\w.-]*\.[A-Za-z]\w{0,9}")
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:removed|deleted|no longer|formerly|renamed|replaced|moved|used to|was|old|legacy|deprecated"
    r"|instead of|e\.g|for example|such as|if (?:\w+ |§ ){0,3}(?:exists|present)|creates?|generates?|writes?"
    r"|entfernt|gelöscht|umbenannt|veraltet|z\. ?B|supprim\w+|renomm\w+|obsolète|exemple|elimin\w+|renombr\w+|ejemplo"
    r"|removid\w+|renomead\w+|exemplo|rimoss\w+|esempio|удал\w+|переименов\w+|например)\b"
    r"|删除|移除|废弃|例如|创建|生成|削除|廃止|例えば|作成|삭제|제거|생성"
)
_DENIES = prose_pattern(r"(?i)\b(?:never|not|nicht|nie|pas|jamais|nunca|não|non|не)\b|n't\b|不要|不再|禁止")
_AFTER_A_NAME = re.compile(r": | [-\u2013\u2014(]")
# A bare name of these kinds is as likely to be something that the program makes when it runs.
_DATA_ENDS = (".json", ".jsonl", ".txt", ".log", ".yaml", ".yml", ".toml", ".db", ".lock", ".md", ".html", ".js")
_CODE_WITH_PATHS = ("", "bash", "sh", "shell", "zsh", "console", "text")
_MOST_MOVES = 5


class Mention(NamedTuple):
    passage: Passage
    # As the text has it, and as a path or the end of one.
    written: str
    path: str


class Removal(NamedTuple):
    path: str
    commit: str
    ts: str


def mentions(passage: Passage, root: str) -> Iterator[Mention]:
    for written in dict.fromkeys(path_words(passage)):
        # A path into someone's own clone.
        path = written.rpartition(f"/{os.path.basename(root)}/")[2] if written.startswith("/") else written
        if not path.startswith("/") and (path := posixpath.normpath(path)).strip("./"):
            yield Mention(passage, written, path)


def claims(passage: Passage) -> list[Passage]:
    """Its clauses that say that their paths are there."""
    if passage.language is not None:
        return [passage]
    leads = [lead for lead in passage.leads[-1:] if masked(lead).endswith(":")]
    if any(_NOT_A_CLAIM.search(_prose(one)) for one in (passage.text, *leads)) or any(map(denies, leads)):
        return []
    # A denial covers its own clause, and what that goes on to list.
    clauses = (_AFTER_A_NAME.split(one, 1)[0] if denies(one) else one for one in passage.text.split("; "))
    return [passage._replace(text=clause) for clause in clauses if not denies(clause) and clause.count("`") % 2 == 0]


def _prose(text: str) -> str:
    return re.sub(r"(?<![\w.-])[\w.-]*+/[\w./-]*", "§", masked(_LINK.sub(" ", text)), flags=re.ASCII)


def denies(text: str) -> bool:
    return bool(_DENIES.search(_prose(text)))


def path_words(passage: Passage) -> Iterator[str]:
    if passage.language is not None:
        code = passage.text.partition("#")[0] if passage.language in _CODE_WITH_PATHS else ""
        yield from (word for word in _words(code) if "/" in word or (_TREE.search(code) and _FILE_NAME.fullmatch(word)))
        return
    # A link's text is a label, and may be a short form of its path.
    yield from (target for target in _LINK.findall(passage.text) if target and ":" not in target)
    text = _LINK.sub(" ", passage.text)
    yield from (word for span in spans(text) for word in _words(span) if "/" in word or _FILE_NAME.fullmatch(word))
    prose = _words(_UNSPACED.sub(" ", re.sub(r"`[^`]*`", " ", text)))
    yield from (word for word in prose if "/" in word and _FILE_NAME.fullmatch(posixpath.basename(word)))


def _words(text: str) -> list[str]:
    return [word.rstrip(".") for word in _WORD.findall(text)]


def parts(path: str) -> dict[str, str]:
    """Each run of its folders and names, with the path as far as that run goes."""
    places = paths.ancestors(path)
    return {place.split("/", at)[-1]: place for place in places for at in range(place.count("/") + 1)}


class Tree:
    """A checkout's files, now and in its history."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._moves = cache(self._moves_in)

    @cached_property
    def files(self) -> list[str]:
        listed = git.git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
        gone = set((git.git(self.root, "ls-files", "-z", "--deleted") or "").split("\0"))
        return [name for name in listed.split("\0") if name not in gone]

    @cached_property
    def _endings(self) -> set[str]:
        """Every file and folder, by each of its partial paths."""
        places = {place for name in self.files for place in paths.ancestors(name)}
        return {place.split("/", at)[-1] for place in places for at in range(place.count("/") + 1)}

    def has(self, path: str, folder: str = "") -> bool:
        """A partial path counts, wherever it starts."""
        places = (os.path.join(self.root, start, path) for start in ("", folder))
        return any(map(os.path.lexists, places)) or path in self._endings

    def ignored(self, names: Iterable[str]) -> set[str]:
        asked = "".join(f"{name}\0{name}/\0" for name in names if name)
        listed = asked and git.git(self.root, "check-ignore", "-z", "--stdin", "--no-index", stdin=asked)
        return {name.removesuffix("/") for name in (listed or "").split("\0")}

    @cached_property
    def _removals(self) -> tuple[dict[str, Removal], dict[str, Removal]]:
        """The newest, by its whole path and by each partial one."""
        arguments = ("--diff-filter=D", "--no-renames", "--name-only", "-z", "--format=%x01%H %ct", "HEAD", "--")
        whole: dict[str, Removal] = {}
        for entry in (git.log(self.root, *arguments) or "").split("\x01")[1:]:
            heading, *names = entry.replace("\n", "\0").split("\0")
            commit, ts = heading.split()[0], git.time_of(heading.split()[1])
            for place in (place for name in names if name for place in paths.ancestors(name)):
                whole.setdefault(place, Removal(place, commit, ts))
        newest_last = reversed(whole.items())
        return whole, {
            place.split("/", at)[-1]: one for place, one in newest_last for at in range(place.count("/") + 1)
        }

    def removal(self, mention: Mention, folder: str) -> Removal | None:
        """Its `path` is the whole of what the mention names."""
        whole, partial = self._removals
        is_vague = "/" not in mention.path and mention.path.endswith(_DATA_ENDS)
        exact = whole.get(posixpath.normpath(posixpath.join(folder, mention.path))) or whole.get(mention.path)
        return exact or (None if is_vague else partial.get(mention.path))

    def was_removed(self, name: str, folder: str) -> bool:
        return os.path.relpath(os.path.join(folder, name), self.root) in self._removals[0]

    def _moves_in(self, commit: str) -> dict[str, set[str]]:
        """Where each file and folder went."""
        asked = ("-1", "-M", "-l10000", "--diff-filter=R", "--name-status", "-z", "--format=", f"{commit}^!")
        fields = (git.log(self.root, *asked) or "").strip("\n").split("\0")
        found = defaultdict(set)
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            for place in (place for place in paths.ancestors(old) if new.endswith(old[len(place) :])):
                found[place].add(new.removesuffix(old[len(place) :]))
        return found

    def moved_to(self, removal: Removal) -> str | None:
        """Where git saw it go, if that is there now."""
        for _ in range(_MOST_MOVES):
            if len(places := self._moves(removal.commit).get(removal.path, ())) != 1:
                return None
            if os.path.lexists(os.path.join(self.root, place := min(places))):
                return place
            if not (later := self._removals[0].get(place)):
                return None
            removal = later
        return None
