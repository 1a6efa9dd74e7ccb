"""Which requests come next for a project, and what all of its learning is likely to take."""

import json
import os
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from axctl.ai import AI, AIFunction, make_ai
from axctl.base import paths
from axctl.lessons.learning.causes import Causes
from axctl.lessons.learning.drafting import Correcting, Drafting
from axctl.lessons.learning.merging import Merging
from axctl.lessons.learning.moments import Timing
from axctl.lessons.learning.pricing import Tokens, later_steps, tokens_in
from axctl.lessons.learning.reading import Reading
from axctl.lessons.learning.step import AnswerCounts, Project, Step
from axctl.lessons.model import Json
from axctl.store.database import Store
from axctl.store.lookup import repository_at

# Each phase needs the answers of those before it.
_PHASES: list[list[Step]] = [[Reading()], [Merging()], [Drafting(), Causes(), Correcting(), Timing()]]
_STEPS = {step.name: step for phase in _PHASES for step in phase}
# Requests of one round cannot see what the others find, so a long history takes several rounds.
AT_ONCE = 4

_UNSENT = make_ai(chat=lambda system, user: None)


@dataclass
class Inquiry:
    project: Project
    step: Step
    subject: Json
    name: str

    @cached_property
    def arguments(self) -> Json:
        return self.step.arguments(self.project, self.subject)

    def function(self, ai: AI) -> AIFunction[..., Any]:
        return ai(self.step.function)

    @cached_property
    def packet(self) -> Json:
        """`system`, `user` and `schema`."""
        function = self.function(_UNSENT)
        return function.request(**self.arguments) | {"schema": function.schema()}

    @property
    def tokens(self) -> Tokens:
        return Tokens(tokens_in(len(self.packet["system"]) + len(self.packet["user"])), self.step.answer_tokens)

    def open(self) -> None:
        self.project.open_request(self.step.name, self.subject, self.name)

    def withdraw(self) -> None:
        self.project.store.run("DELETE FROM learn_request WHERE name = ?", (self.name,))

    def halves(self) -> list["Inquiry"]:
        """Empty when it is about one thing."""
        lists = [key for key, value in self.subject.items() if isinstance(value, list) and key != "sessions"]
        items = [(key, item) for key in lists for item in self.subject[key]]
        parts = (items[: len(items) // 2], items[len(items) // 2 :]) if len(items) > 1 else ()
        subjects = [self.subject | {key: [one for of, one in part if of == key] for key in lists} for part in parts]
        return [
            Inquiry(self.project, self.step, one, self.project.request_name(self.step.name, one)) for one in subjects
        ]

    def close(self, answer: object) -> None:
        """Of two runs that got an answer, only the first applies it."""
        with self.project.store.transaction():
            if self.project.store.run("DELETE FROM learn_request WHERE name = ?", (self.name,)):
                self.step.apply(self.project, self.subject, answer)


def projects(store: Store, repository_ids: list[str], room: int, directory: str, tally: AnswerCounts) -> list[Project]:
    here, found = repository_at(store, directory), []
    sql = "SELECT id, name, root_path FROM repository WHERE id IN (SELECT value FROM json_each(?)) ORDER BY name, id"
    for repository_id, name, root in store.rows(sql, (json.dumps(repository_ids),)):
        root = paths.current_root(directory) if repository_id == here else root
        found.append(Project(store, repository_id, name, root if root and os.path.isdir(root) else None, room, tally))
    return found


def _waiting(project: Project) -> list[Inquiry]:
    rows = project.store.rows(
        "SELECT step, subject, name FROM learn_request WHERE repository_id = ? ORDER BY rowid", (project.id,)
    )
    return [Inquiry(project, _STEPS[step], json.loads(subject), name) for step, subject, name in rows]


def _new(project: Project, phase: list[Step]) -> list[Inquiry]:
    subjects = [(step, subject) for step in phase for subject in step.subjects(project)]
    return [Inquiry(project, step, subject, project.request_name(step.name, subject)) for step, subject in subjects]


def next_round(project: Project, without: Container[str] = ()) -> list[Inquiry]:
    """Those that still wait for an answer, or else new ones. Empty when all is learned but the steps `without`."""
    waiting = [request for request in _waiting(project) if request.step.name not in without]
    phases = ([step for step in phase if step.name not in without] for phase in _PHASES)
    return (waiting or next(filter(None, (_new(project, phase) for phase in phases)), []))[:AT_ONCE]


def regroup(failed: Inquiry) -> None:
    """Halving did not help, so let the step make whole requests again. Drafts are held nowhere but in theirs."""
    if failed.step.name != Correcting.name:
        sql = "DELETE FROM learn_request WHERE repository_id = ? AND step = ?"
        failed.project.store.run(sql, (failed.project.id, failed.step.name))


def remaining(project: Project) -> tuple[list[Inquiry], Tokens]:
    """The requests that can be foreseen, and an estimate that also covers those which their answers will lead to."""
    waiting = _waiting(project)
    foreseen = [request for phase in _PHASES for request in _new(project, phase)]
    foreseen += [request for request in waiting if request.step.name == Correcting.name]
    tokens = sum((request.tokens for request in foreseen), Tokens())
    read = sum(request.tokens.input for request in foreseen if request.step.name == Reading.name)
    drafts = any(request.step.name == Drafting.name for request in foreseen)
    return foreseen, tokens + (later_steps(read) if read or drafts else Tokens())
