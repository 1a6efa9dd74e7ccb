"""Retros written by the user's model."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from axctl.ai import AI, AIFunction
from axctl.ai.schemas import compact
from axctl.base import config
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.base.records import Retro
from axctl.base.text import counted
from axctl.harnesses import endpoint
from axctl.improve.review.emit import emit_retro
from axctl.retros.digest import Digest, digest
from axctl.store.database import Store

_CHARACTERS_PER_TOKEN = 4
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass
class ModelRetros:
    """Each session's current retro, which after a failure is the one that it had."""

    retros: list[Retro] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def _writer(ai: AI, session: Digest) -> AIFunction[[str], Any]:
    """Made per session, because which calls may be cited is part of the result's type."""

    # A server can enforce a choice but not a list's length, and a small model fills a list until it is cut off.
    shown: Any = Literal[tuple(session.calls)] if session.calls else int

    class Proposal(BaseModel):
        title: _Text
        hypothesis: _Text = Field(description="Why this would have helped")
        text: _Text = Field(description="A line for the agent's instructions, naming the command, file or rule")
        call: shown = Field(description="The call that shows the need")
        fixed_by: shown | None = Field(description="The call that put it right")

    allowed: Any = Proposal | None if session.calls else type(None)

    class SessionRetro(BaseModel):
        tried: _Text = Field(description="What the agent set out to do")
        worked: str | None = Field(description="What landed, or the approach that succeeded")
        failed: str | None = Field(description="Dead ends and corrections: the pattern, not the log")
        next: str | None = Field(description="What the next session should do differently")
        proposal: allowed = Field(description="The one change that would help most; usually null")

    @ai
    def write_retro(transcript: str) -> SessionRetro:
        """Write the retro of this coding agent's session. Keep each field under 280 characters, and use null where
        there is nothing to say. Propose an instruction only for a mistake that another session would repeat."""
        raise NotImplementedError

    return write_retro


def write_retros(
    store: Store, session_ids: list[str], tell: Callable[[str], None], agent: str | None = None
) -> ModelRetros:
    """Ask for each session's retro, and store it as it arrives. `tell` hears the batch's size, and each failure."""
    settings = config.load()
    try:
        model = endpoint.chosen(settings, agent)
    except RefusedError as error:
        raise RefusedError(f"{error} The heuristic retro stays.") from error
    for session_id in session_ids:
        if not store.value("SELECT 1 FROM session WHERE id = ?", (session_id,)):
            raise NotFoundError(f"Session {session_id} is not in the graph. Run `ax ingest`.")
    sessions = {key: digest(store, key, settings.ai_max_input_chars) for key in session_ids}
    requests = (_writer(model.ai, session).request(session.text) for session in sessions.values())
    tokens = sum(len(compact(request)) for request in requests) // _CHARACTERS_PER_TOKEN
    tell(f"Sending {counted(len(sessions), 'session')}, about {counted(tokens, 'token')}, to {model.destination}.")
    if model.caveat:
        tell(model.caveat)

    done = ModelRetros()
    for session_id, session in sessions.items():
        try:
            with model.explained_failures():
                content = _writer(model.ai, session)(session.text).model_dump()
            if proposal := content.pop("proposal"):
                cited = dict.fromkeys(filter(None, (proposal.pop("call"), proposal.pop("fixed_by"))))
                proposal |= {"form": "guidance", "calls": [session.calls[number] for number in cited]}
                content["proposals"] = [proposal]
            done.retros.append(emit_retro(store, content, session_id, "model", os.getcwd()))
        except AxError as error:
            done.failures.append(f"{session_id}: {error}")
            tell(f"Session {session_id} keeps the retro that it had. {error}")
            done.retros.append(emit_retro(store, None, session_id, "heuristic", os.getcwd()))
            if isinstance(error, endpoint.EndpointError):
                if left := len(sessions) - len(done.retros):
                    tell(f"Stopped, with {counted(left, 'session')} not sent.")
                break
    return done
