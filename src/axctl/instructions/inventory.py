"""A checkout's instruction files: who loads each, and what carrying it costs."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from axctl import harnesses
from axctl.base import git, paths
from axctl.base.period import Period
from axctl.costs.ledgers import ledgers
from axctl.costs.summary import BYTES_PER_TOKEN
from axctl.harnesses import instruction_files
from axctl.instructions import named_paths
from axctl.instructions.history import FileHistory
from axctl.instructions.named_paths import Mention, Tree
from axctl.instructions.prose import Document, Passage
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import SESSION_IN_SCOPE, Scope

_SESSIONS = f"SELECT id, source, is_top_level, tool_calls, started_at FROM session WHERE {SESSION_IN_SCOPE}"


def tokens_in(text: str) -> int:
    return round(len(text.encode()) / BYTES_PER_TOKEN)


@dataclass(eq=False)
class File:
    path: str
    # Relative to the checkout, or to the home.
    name: str
    # project, above (in a folder above the checkout), user or memory.
    owner: str
    always: list[str] = field(default_factory=list)
    on_demand: list[str] = field(default_factory=list)
    # The path of a file whose import loads it.
    importer: str | None = None
    is_misnamed: bool = False
    is_excluded: bool = False

    @cached_property
    def text(self) -> str:
        return instruction_files.text_of(self.path)

    @cached_property
    def document(self) -> Document:
        return Document(self.text)

    @cached_property
    def tokens(self) -> int:
        return tokens_in(self.text)

    @cached_property
    def lines_by_word(self) -> dict[str, int]:
        numbered = reversed(list(enumerate(self.document.lines, 1)))
        return {word.strip("*"): number for number, line in numbered for word in line.split()}

    @property
    def loaders(self) -> list[str]:
        return [*self.always, *self.on_demand]

    def line_with(self, passage: Passage, words: str) -> int:
        numbers = range(passage.number, passage.last_number + 1)
        return next((number for number in numbers if words in self.document.lines[number - 1]), passage.number)


class Checkout:
    """What every finding draws on."""

    def __init__(self, store: Store, root: str, agents: Sequence[str] = ()) -> None:
        self.store, self.root, self.tree = store, root, Tree(root)
        self.repository_id = repository_at(store, root)
        self.scope = Scope(repository_ids=(self.repository_id,))
        sessions = store.rows(_SESSIONS, self.scope.parameters)
        self.harness_of: dict[str, str] = {row[0]: row[1] for row in sessions}
        self._began: dict[str, str | None] = {row[0]: row[4] for row in sessions}
        # When each top-level session that called a tool began.
        self.started: dict[str, str | None] = {row[0]: row[4] for row in sessions if row[2] and row[3]}
        # The harnesses that work here. Empty when nothing says.
        self.agents = [name for name in harnesses.HARNESSES if name in (agents or set(self.harness_of.values()))]
        self.files = self._files()
        own = [file.name for file in self.files if file.owner == "project"]
        self.history = FileHistory(root, sorted({*own, *_usual_names(root)}))

    @cached_property
    def _candidates(self) -> list[str]:
        return [path for path in instruction_files.candidates(self.root) if path.startswith(self.root + os.sep)]

    @cached_property
    def is_shallow(self) -> bool:
        return git.git(self.root, "rev-parse", "--is-shallow-repository") == "true"

    def is_at_work(self, harness: str) -> bool:
        return harness in self.agents or not self.agents

    def is_read(self, file: File) -> bool:
        return any(map(self.is_at_work, file.loaders))

    def absent_paths(self, file: File) -> list[Mention]:
        claimed = (one for passage in file.document.passages for one in named_paths.claims(passage))
        named = (mention for one in claimed for mention in named_paths.mentions(one, self.root))
        return [one for one in named if not self.tree.has(one.path, os.path.dirname(file.name))]

    def name_of(self, path: str) -> str:
        for folder, prefix in ((self.root, ""), (os.path.realpath(paths.home()), "~/")):
            if path.startswith(folder + os.sep):
                return prefix + os.path.relpath(path, folder)
        return path

    def _files(self) -> list[File]:
        found: dict[str, File] = {}

        def file(path: str, owner: str = "user") -> File:
            owner = "project" if owner != "memory" and path.startswith(self.root + os.sep) else owner
            return found.setdefault(path, File(path, self.name_of(path), owner))

        for name in harnesses.HARNESSES:
            memory, users = instruction_files.memory(name, self.root), instruction_files.loaded(name, None)
            for path, importer in instruction_files.importers(name, self.root).items():
                one = file(path, "memory" if path == memory else "user" if path in users else "above")
                one.importer = importer if not one.always else one.importer and importer
                one.always.append(name)
            for path in instruction_files.on_demand(name, self.root, self.tree.files):
                file(path).on_demand.append(name)
            for path in instruction_files.mistaken(name, self.root) if self.is_at_work(name) else ():
                file(os.path.realpath(path)).is_misnamed = True
        # What the user's settings switch off is meant to be unread.
        tests = [instruction_files.declared(name, self.root).excluded for name in harnesses.HARNESSES]
        for path in self._candidates:
            file(os.path.realpath(path)).is_excluded = any(is_excluded(path) for is_excluded in tests if is_excluded)
        kept = (one for one in found.values() if one.owner == "project" or self.is_read(one))
        return sorted(kept, key=lambda one: (one.owner != "project", not self.is_read(one), not one.always))

    def costs(self, period: Period) -> dict[str, float]:
        """By path: its share of the opening context, which every request of these sessions paid for again."""
        ids = self.store.column(_SESSIONS, Scope(period, self.scope.repository_ids).parameters)
        since = cache(lambda source: instruction_files.loaded_since(source, self.root))
        found: dict[str, float] = defaultdict(float)
        for session in ledgers(self.store, ids, period):
            began = self._began.get(session.id) or ""
            carried = [
                one for one in self.files if session.source in one.always and since(session.source)[one.path] <= began
            ]
            for charge in (one for one in session.charges if (one.kind or one.part) == "start" and one.usd):
                for file in (file for file in carried if file.tokens < charge.size):
                    found[file.path] += charge.usd * file.tokens / charge.size
        return found


def _usual_names(root: str) -> list[str]:
    """Whether or not they are there now."""
    declared = (instruction_files.declared(name, root).project for name in harnesses.HARNESSES)
    return [name for groups in declared for group in groups for name in group if re.fullmatch(r"[\w-][\w.-]*", name)]


def labels(names: Sequence[str], joint: str = "and") -> str:
    *others, last = [harnesses.harness(name).label for name in names]
    return f"{', '.join(others)} {joint} {last}" if others else last
