"""`ax learn`: say what it would take, then ask round by round. Each answer is stored as it arrives."""

import copy
import fcntl
import os
import threading
from collections import Counter
from collections.abc import Callable, Container, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_core import to_json

from axctl.ai import AI, AgentError, InvalidOutput, Refused, TimedOut, TooLong
from axctl.base import paths
from axctl.base.errors import AxError
from axctl.base.output import dollars
from axctl.base.text import counted
from axctl.harnesses.endpoint import EndpointError, Model, signals_as_exit
from axctl.lessons.learning import pricing, rounds
from axctl.lessons.learning.packets import Packets
from axctl.lessons.learning.pricing import Tokens
from axctl.lessons.learning.rounds import Inquiry
from axctl.lessons.learning.step import AnswerCounts, Project
from axctl.store.database import Store

# In characters: some 23,000 tokens, which any hosted model takes and reads with care.
ROOM = 80_000
# By how many a step's failures may outnumber its answers. It allows for a model that takes only a quarter of the room.
_MOST_FAILURES = 12


@dataclass(frozen=True)
class Estimate:
    destination: str
    projects: list[str]
    sessions: int
    turns: int
    failure_groups: int
    instruction_files: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    # The model whose list price that is.
    priced_as: str | None
    # The instruction files that may be sent.
    files: list[str]
    # What the agent adds by itself.
    caveat: str | None


@dataclass
class RunState:
    tally: AnswerCounts = field(default_factory=AnswerCounts)
    answered: int = 0
    # Of all that was sent and received, failures and repairs too. Estimated from the text's length.
    tokens: Tokens = field(default_factory=Tokens)
    # The request files that have no valid answer yet.
    waiting: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # What the model would not take, however small the request. It is not sent again.
    passed_over: list[str] = field(default_factory=list)


@contextmanager
def only_run() -> Iterator[None]:
    """Two runs would each pay for the same requests."""
    with open(os.path.join(paths.data_directory(), "learn.lock"), "ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AxError("Another `ax learn` is running, so this one sent nothing.") from None
        yield


class Learning:
    def __init__(self, store: Store, repository_ids: list[str], directory: str, model: Model | None = None) -> None:
        """With no model, the requests go to files."""
        self.store, self.model, self.progress = store, model, RunState()
        room = model.room if model and model.room else ROOM
        self._projects = rounds.projects(store, repository_ids, room, directory, self.progress.tally)
        name, agent = (model.name, model.agent) if model else (None, None)
        self.rates = pricing.rates(store, name) if name else pricing.likely_rates(store, agent)

    @property
    def cost_usd(self) -> float | None:
        """So far: as the agent reports it, or else by the list price."""
        reported = self.model.reported_usd() if self.model else 0
        return reported or (self.rates.cost(self.progress.tokens) if self.rates else None)

    def estimate(self) -> Estimate:
        requests: list[Inquiry] = []
        tokens = Tokens()
        for own, its_tokens in map(rounds.remaining, self._projects):
            requests, tokens = requests + own, tokens + its_tokens

        def count(part: str) -> int:
            return len({(one.project.id, key) for one in requests for key in one.subject.get(part, ())})

        return Estimate(
            self.model.destination if self.model else "request files",
            list(dict.fromkeys(one.project.name for one in requests)),
            count("sessions"),
            count("turns"),
            count("groups"),
            count("files"),
            tokens.input,
            tokens.output,
            self.rates.cost(tokens) if self.rates else None,
            self.rates.model if self.rates else None,
            list(dict.fromkeys(file.name for one in requests for file in one.project.rule_files)),
            self.model.caveat if self.model else None,
        )

    def rounds(self, project: Project, without: Container[str] = ()) -> Iterator[list[Inquiry]]:
        while requests := rounds.next_round(project, without):
            with self.store.transaction():
                for request in requests:
                    request.open()
            yield requests

    def through_files(self, packets: Packets) -> None:
        """Take in the answers that are there, and write the requests that have none."""
        for project in self._projects:
            for requests in self.rounds(project):
                unanswered = [request for request in requests if not self._takes_answer(packets, request)]
                self.progress.waiting += map(packets.write, unanswered)
                if unanswered:
                    break

    def _takes_answer(self, packets: Packets, request: Inquiry) -> bool:
        try:
            answer = packets.answer(request)
        except InvalidOutput as error:
            self.progress.problems.append(str(error))
            return False
        if answer is not None:
            self.progress.answered += 1
            self.progress.tokens += Tokens(request.tokens.input, pricing.tokens_in(len(to_json(answer))))
            request.close(answer)
            packets.put_away(request)
        return answer is not None

    def by_asking(self, model: Model, max_usd: float | None, tell: Callable[[str], None]) -> None:
        """Raises a failure that any request would meet, once that round's other answers are stored."""
        with signals_as_exit():
            for project in self._projects:
                _Asking(self, model, max_usd, tell).learn(project)


class _Asking:
    """One project's requests to a model. One that fails is halved, so that no part of a history blocks the rest."""

    def __init__(self, learning: Learning, model: Model, max_usd: float | None, tell: Callable[[str], None]) -> None:
        self._learning, self._progress, self._model = learning, learning.progress, model
        self._max_usd, self._tell, self._lock = max_usd, tell, threading.Lock()
        # By step.
        self._answers: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._given_up: set[str] = set()

    def learn(self, project: Project) -> None:
        for whole_round in self._learning.rounds(project, self._given_up):
            # Where the price is a guess, the first answer may correct it.
            is_guess = self._max_usd is not None and not self._model.name and not self._progress.answered
            requests = whole_round[:1] if is_guess else whole_round
            self._keep_within(sum((request.tokens for request in requests), Tokens()))
            self._tell(f"{project.name}: {requests[-1].step.doing} ({counted(len(requests), 'request')})")
            failures = self._ask(requests)
            for request, error in sorted(failures, key=lambda one: _ends_the_run(one[1])):
                self._recover(request, error)

    def _keep_within(self, more: Tokens) -> None:
        if self._max_usd is None or not (rates := self._learning.rates):
            return
        spent, listed = self._learning.cost_usd or 0, rates.cost(self._progress.tokens)
        # The agent may turn out to use a dearer model than it was thought to.
        if spent + rates.cost(more) * max(spent / listed if listed else 1, 1) > self._max_usd:
            raise EndpointError(f"The next request would take the run past {dollars(self._max_usd)}.")

    def _metered(self, request: Inquiry) -> AI:
        """It counts every exchange of one request, and lets no repair pass the limit."""
        ai, sent = self._model.ai, 0
        provider = copy.copy(ai.provider)

        def send(**parts: Any) -> Any:
            nonlocal sent
            size = pricing.tokens_in(len(to_json(parts)))
            with self._lock:
                if (sent := sent + 1) > 1:
                    self._keep_within(Tokens(size, request.tokens.output))
                self._progress.tokens += Tokens(size, request.tokens.output)
            received = 0
            try:
                response = ai.provider.send(**parts)
                received = pricing.tokens_in(len(str(response)))
                return response
            finally:
                with self._lock:
                    self._progress.tokens += Tokens(0, received - request.tokens.output)

        provider.send = send
        return replace(ai, provider=provider)

    def _ask(self, requests: list[Inquiry]) -> list[tuple[Inquiry, AxError]]:
        """Stores each answer, and gives the failures."""

        def ask(request: Inquiry) -> object:
            with self._model.explained_failures():
                return request.function(self._metered(request))(**request.arguments)

        # Only this thread may use the store.
        for request in requests:
            _ = request.packet
        failures = []
        with ThreadPoolExecutor(self._model.at_once) as pool:
            try:
                asked = {pool.submit(ask, request): request for request in requests}
                for future in as_completed(asked):
                    request = asked[future]
                    if isinstance(error := future.exception(), AxError):
                        failures.append((request, error))
                    else:
                        request.close(future.result())
                        self._progress.answered += 1
                        self._answers[request.step.name] += 1
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                self._model.stop()
        return failures

    def _recover(self, request: Inquiry, error: AxError) -> None:
        step, cause = request.step.name, error.__cause__
        if _ends_the_run(error):
            # What took too long is asked in halves the next time.
            if isinstance(cause, TimedOut):
                _split(request)
            raise error
        self._failures[step] += 1
        if step in self._given_up:
            return
        if self._failures[step] - self._answers[step] >= _MOST_FAILURES:
            self._give_up(request, error)
        elif _split(request):
            self._tell(f"Asking again, in halves. {error}")
        elif self._answers[step] or isinstance(cause, Refused | TooLong):
            request.close([])
            self._progress.passed_over.append(f"{request.step.doing}, one item: {error}")
        else:
            self._give_up(request, error)

    def _give_up(self, request: Inquiry, error: AxError) -> None:
        """For this run. The other steps go on, if the model has shown that it can answer."""
        rounds.regroup(request)
        if not self._progress.answered and self._failures.total() > 1:
            raise error
        self._given_up.add(request.step.name)
        self._progress.problems.append(f"{request.step.doing}: {error}")


def _ends_the_run(error: AxError) -> bool:
    """An agent's own error that ax does not know may be a refusal of this one request."""
    return isinstance(error, EndpointError) and type(error.__cause__) not in (AgentError, TooLong)


def _split(request: Inquiry) -> bool:
    with request.project.store.transaction():
        if halves := request.halves():
            request.withdraw()
        for half in halves:
            half.open()
    return bool(halves)
