"""The model in the user's settings. There is no default: ax sends nothing to a place that the user did not name."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from axctl.ai import AI, AIError, Mode, make_ai
from axctl.base import paths
from axctl.base.config import Settings
from axctl.base.errors import AxError, RefusedError
from axctl.base.redaction import redact
from axctl.base.text import one_line

_TIMEOUT_SECONDS = 600


class EndpointError(AxError):
    """The endpoint cannot be used, whatever is asked of it."""


def configured(settings: Settings) -> AI:
    if not (settings.ai_model and settings.ai_base_url):
        raise RefusedError(f"No model is configured. Set `base_url` and `model` under [ai] in {paths.config_file()}.")
    if not settings.ai_base_url.startswith(("http://", "https://")):
        raise RefusedError(f"ai.base_url must start with http:// or https://, not {settings.ai_base_url!r}")
    if settings.ai_max_input_chars < 1_000 or settings.ai_max_tokens < 1:
        raise RefusedError("ai.max_input_chars must be at least 1000, and ai.max_tokens at least 1")
    # Always giving a key keeps the SDK from sending one that it finds in the environment to another endpoint.
    key = os.environ.get(settings.ai_api_key_env) if settings.ai_api_key_env else "none"
    if not key:
        raise RefusedError(f"ai.api_key_env names the variable {settings.ai_api_key_env}, which is not set")
    try:
        sdk = importlib.import_module(settings.ai_api)
    except ImportError as error:
        raise RefusedError(f"This needs the {settings.ai_api} package: install ax-retro[ai].") from error
    connect = sdk.OpenAI if settings.ai_api == "openai" else sdk.Anthropic
    client = connect(base_url=settings.ai_base_url, api_key=key, timeout=_TIMEOUT_SECONDS)
    mode = cast(Mode, settings.ai_mode)
    return make_ai(client=client, model=settings.ai_model, mode=mode, max_tokens=settings.ai_max_tokens)


@contextmanager
def explained_failures(settings: Settings) -> Iterator[None]:
    sdk = importlib.import_module(settings.ai_api)
    unusable = (sdk.APIConnectionError, sdk.AuthenticationError, sdk.PermissionDeniedError, sdk.NotFoundError)
    try:
        yield
    except (AIError, sdk.APIError) as error:
        message = f"{settings.ai_model} at {settings.ai_base_url} failed: {error}"
        raise (EndpointError if isinstance(error, unusable) else AxError)(one_line(redact(message), 500)) from error
