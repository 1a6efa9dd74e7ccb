"""The model that the user chose: their own agent, or the endpoint in their settings. There is no hosted default."""

import importlib
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

from axctl.ai import AGENTS, AI, Agent, AgentError, AIError, Mode, installed_agents, make_ai
from axctl.base import paths
from axctl.base.config import Settings
from axctl.base.errors import AxError, RefusedError
from axctl.base.redaction import redact
from axctl.base.text import one_line
from axctl.store.database import Store

TIMEOUT_SECONDS = 600
_AGENTS_AT_ONCE = 4
# These refuse `max_tokens`, which is the only limit that Ollama knows.
_REASONING_MODEL = re.compile(r"(?:.*/)?(?:o\d|gpt-(?:[5-9]|[1-9]\d(?!-turbo)))")
# The SDKs read these, and would send what they hold to any endpoint.
_SDK_VARIABLES = ("OPENAI_", "ANTHROPIC_")
_UNUSABLE = "APIConnection Authentication PermissionDenied NotFound RateLimit"


class EndpointError(AxError):
    """The model cannot be used, whatever is asked of it."""


@dataclass(frozen=True)
class Model:
    ai: AI
    # Where text goes, in words.
    destination: str
    # None when an agent uses the one in its own settings.
    name: str | None
    agent: str | None = None
    # How much text a request may hold, in characters, when the user has limited it.
    room: int | None = None
    at_once: int = 1
    stop: Callable[[], None] = lambda: None
    # What the agent says that its answers have cost so far. Most say nothing.
    reported_usd: Callable[[], float] = lambda: 0
    # For whoever asks the user's consent: what goes along that ax did not put there.
    caveat: str | None = None
    # What a failed request raises, and those of them that any other request would raise too.
    errors: tuple[type[Exception], ...] = (AIError,)
    unusable: tuple[type[Exception], ...] = (AgentError,)

    @contextmanager
    def explained_failures(self) -> Iterator[None]:
        try:
            with signals_as_exit():
                yield
        except self.errors as error:
            message = str(error) if isinstance(error, AgentError) else f"{self.destination} failed: {error}"
            kind = EndpointError if isinstance(error, self.unusable) else AxError
            raise kind(one_line(redact(message), 600)) from error


@contextmanager
def signals_as_exit() -> Iterator[None]:
    """An agent runs in a session of its own, so only ax's own cleaning up can end it and remove its files."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [one for one in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(one) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def of_agent(name: str, model: str | None = None, timeout: float = TIMEOUT_SECONDS) -> Model:
    if name not in AGENTS:
        raise RefusedError(f"--agent must be one of {', '.join(AGENTS)}, not {name!r}")
    agent = Agent(name, model=model, timeout=timeout)
    if name not in installed_agents():
        raise EndpointError(f"{agent.label} is not installed: there is no `{name}` on the PATH")
    destination = f"your {agent.label}{f' ({model})' if model else ''}"
    return Model(
        make_ai(chat=agent),
        destination,
        model,
        name,
        at_once=_AGENTS_AT_ONCE,
        stop=agent.stop,
        reported_usd=lambda: agent.spent_usd,
        caveat=f"{agent.label} runs with its tools, hooks and MCP servers off."
        + (f" It cannot be kept from adding, unredacted, {agent.adds}." if agent.adds else "")
        + (f" It keeps the text in {agent.keeps}." if agent.keeps else ""),
    )


def usual_agent(store: Store) -> str | None:
    """Of those that are installed, the one behind most of the latest sessions."""
    latest = store.column("SELECT source FROM session WHERE is_top_level ORDER BY started_at DESC LIMIT 50")
    return max(installed_agents(), key=latest.count, default=None)


def chosen(settings: Settings, agent: str | None) -> Model:
    """What `--ai` means, with or without `--agent`."""
    return of_agent(agent) if agent else configured(settings)


def configured(settings: Settings, *, least_tokens: int = 1, timeout: float = TIMEOUT_SECONDS) -> Model:
    """`least_tokens` is the room that the caller's answers need, whatever the settings say."""
    if not (settings.ai_model and settings.ai_base_url):
        raise RefusedError(
            f"No model is configured. Set `base_url` and `model` under [ai] in {paths.config_file()}, "
            f"or ask your own agent with --agent={'|'.join(installed_agents() or AGENTS)}."
        )
    if not settings.ai_base_url.startswith(("http://", "https://")):
        raise RefusedError(f"ai.base_url must start with http:// or https://, not {settings.ai_base_url!r}")
    if settings.ai_max_input_chars < 1_000 or settings.ai_max_tokens < 1:
        raise RefusedError("ai.max_input_chars must be at least 1000, and ai.max_tokens at least 1")
    key = os.environ.get(settings.ai_api_key_env) if settings.ai_api_key_env else "none"
    if not key:
        raise RefusedError(f"ai.api_key_env names the variable {settings.ai_api_key_env}, which is not set")
    try:
        sdk = importlib.import_module(settings.ai_api)
    except ImportError as error:
        raise RefusedError(f"This needs the {settings.ai_api} package: install ax-retro[ai].") from error
    with _without_sdk_variables():
        connect = sdk.OpenAI if settings.ai_api == "openai" else sdk.Anthropic
        client = connect(base_url=settings.ai_base_url, api_key=key, timeout=timeout)
    limit: dict[str, Any] = {_limit_name(settings): max(settings.ai_max_tokens, least_tokens)}
    return Model(
        make_ai(client=client, model=settings.ai_model, mode=cast(Mode, settings.ai_mode), **limit),
        f"{settings.ai_model} at {settings.ai_base_url}",
        settings.ai_model,
        room=settings.ai_max_input_chars,
        errors=(AIError, sdk.APIError),
        unusable=tuple(getattr(sdk, f"{name}Error") for name in _UNUSABLE.split()),
    )


def _limit_name(settings: Settings) -> str:
    """OpenAI's own hosts take the newer name for every model, and there a deployment may have any name."""
    is_openais = (urlsplit(settings.ai_base_url).hostname or "").endswith(("api.openai.com", ".openai.azure.com"))
    is_newer = settings.ai_api == "openai" and (is_openais or _REASONING_MODEL.match(settings.ai_model.lower()))
    return "max_completion_tokens" if is_newer else "max_tokens"


@contextmanager
def _without_sdk_variables() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(_SDK_VARIABLES)}
    try:
        yield
    finally:
        os.environ.update(hidden)
