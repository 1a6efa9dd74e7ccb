"""`ax learn`: say what it would take, then ask round by round. Each answer is stored as it arrives."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field

from pydantic_core import to_json

from axctl.ai import InvalidOutput
from axctl.base.errors import AxError
from axctl.base.output import dollars
from axctl.base.text import counted
from axctl.harnesses.endpoint import Model
from axctl.lessons.learning import pricing, rounds
from axctl.lessons.learning.packets import Packets
from axctl.lessons.learning.pricing import Tokens
from axctl.lessons.learning.rounds import Request
from axctl.lessons.learning.step import Project, Tally
from axctl.store.database import Store

# In characters: some 23,000 tokens, which any hosted model takes and reads with care.
ROOM = 80_000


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


@dataclass
class Progress:
    tally: Tally = field(default_factory=Tally)
    answered: int = 0
    # Estimated from the text's length.
    tokens: Tokens = field(default_factory=Tokens)
    # The request files that have no valid answer yet.
    waiting: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Learning:
    def __init__(self, store: Store, repository_ids: list[str], directory: str, model: Model | None = None) -> None:
        """With no model, the requests go to files."""
        self.store, self.model, self.progress = store, model, Progress()
        room = model.room if model and model.room else ROOM
        self._projects = rounds.projects(store, repository_ids, room, directory, self.progress.tally)
        likely = (model.name or pricing.latest_model(store, model.agent)) if model else pricing.latest_model(store)
        self.rates = pricing.rates(store, likely)

    def estimate(self) -> Estimate:
        requests: list[Request] = []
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
        )

    def _rounds(self, project: Project) -> Iterator[list[Request]]:
        while requests := rounds.next_round(project):
            with self.store.transaction():
                for request in requests:
                    request.open()
            yield requests

    def _close(self, request: Request, answer: object) -> None:
        self.progress.answered += 1
        self.progress.tokens += Tokens(request.tokens.input, pricing.tokens_in(len(to_json(answer))))
        request.close(answer)

    def through_files(self, packets: Packets) -> None:
        """Take in the answers that are there, and write the requests that have none."""
        for project in self._projects:
            for requests in self._rounds(project):
                unanswered = [request for request in requests if not self._takes_answer(packets, request)]
                self.progress.waiting += map(packets.write, unanswered)
                if unanswered:
                    break

    def _takes_answer(self, packets: Packets, request: Request) -> bool:
        try:
            answer = packets.answer(request)
        except InvalidOutput as error:
            self.progress.problems.append(str(error))
            return False
        if answer is not None:
            self._close(request, answer)
            packets.put_away(request)
        return answer is not None

    def by_asking(self, model: Model, max_usd: float | None, tell: Callable[[str], None]) -> None:
        """Raises the first failure of a round, once that round's other answers are stored."""
        for project in self._projects:
            for requests in self._rounds(project):
                self._keep_within(max_usd, requests)
                tell(f"{project.name}: {requests[-1].step.doing} ({counted(len(requests), 'request')})")
                self._ask(model, requests)

    def _keep_within(self, max_usd: float | None, requests: list[Request]) -> None:
        tokens = sum((request.tokens for request in requests), self.progress.tokens)
        if max_usd is not None and self.rates and self.rates.cost(tokens) > max_usd:
            raise AxError(f"The next round would take the run past {dollars(max_usd)}.")

    def _ask(self, model: Model, requests: list[Request]) -> None:
        def ask(request: Request) -> object:
            with model.explained_failures():
                return request.function(model.ai)(**request.arguments)

        # Only this thread may use the store.
        for request in requests:
            _ = request.packet
        failures = []
        with ThreadPoolExecutor(model.at_once) as pool:
            asked = {pool.submit(ask, request): request for request in requests}
            try:
                for future in as_completed(asked):
                    try:
                        self._close(asked[future], future.result())
                    except AxError as error:
                        failures.append(error)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                model.stop()
        if failures:
            raise failures[0]
