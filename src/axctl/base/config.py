"""Settings: the user's TOML file, overridden by the repository's."""

import os

from axctl.base import paths
from axctl.base.errors import RefusedError


class Settings:
    """One attribute per key: `retro.mode` is `retro_mode`. A plain class, so that hooks import it quickly."""

    def __init__(self) -> None:
        self.retro_mode = "ask"
        self.retro_subagents = "collect"
        self.retro_inject = True
        self.handoff_inject = True
        self.hooks_file_memory = False
        self.hooks_backtest_cases: dict[str, object] = {}
        self.roles_weights: dict[str, object] = {}
        self.pricing_models: dict[str, object] = {}
        self.pricing_priority_multiplier = 0.0
        self.epochs: list[object] = []
        self.verify: dict[str, object] = {}
        self.diagnostics_health_url = ""
        self.diagnostics_timeout_ms = 1000
        self.ai_api = "openai"
        self.ai_base_url = ""
        self.ai_model = ""
        self.ai_api_key_env = ""
        self.ai_mode = "schema"
        self.ai_max_input_chars = 24_000
        self.ai_max_tokens = 2_000
        self.team_url = ""


_LARGEST_USER_FILE, _LARGEST_REPOSITORY_FILE = 2**20, 2**16
# Parsing a dotted key takes time and memory that grow with the square of its length.
_MOST_DOTS_IN_A_LINE = 200
_SECTIONS = ("retro", "handoff", "hooks", "roles", "pricing", "diagnostics", "ai", "team")
# A cloned repository must not be able to choose where transcripts are sent.
_USER_ONLY_SECTIONS = ("ai", "team")
_CHOICES = {
    "retro.mode": ("ask", "heuristic", "off"),
    "retro.subagents": ("collect", "continue"),
    "ai.api": ("openai", "anthropic"),
    "ai.mode": ("schema", "json", "object_schema", "prompt"),
}
_TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    dict: "a table",
    list: "a list",
}


def load(directory: str | None = None) -> Settings:
    """The settings in force in a directory; with none, the user's alone."""
    settings = Settings()
    _apply(settings, paths.config_file(), is_users=True)
    if directory:
        root = paths.checkout_root(directory) or directory
        _apply(settings, os.path.join(root, ".ax", "config.toml"), is_users=False)
    return settings


def _apply(settings: Settings, path: str, *, is_users: bool) -> None:
    if not os.path.exists(path):
        return
    # A clone chooses this file, and may make it a link to a device or a pipe. Every hook reads it.
    if not os.path.isfile(path):
        raise RefusedError(f"{path} is not a regular file")
    if os.path.getsize(path) > (limit := _LARGEST_USER_FILE if is_users else _LARGEST_REPOSITORY_FILE):
        raise RefusedError(f"{path} is larger than {limit // 2**10:,} KB")
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        if not is_users and any(line.count(".") > _MOST_DOTS_IN_A_LINE for line in text.split("\n")):
            raise ValueError(f"a line has more than {_MOST_DOTS_IN_A_LINE} dots")
        document = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise RefusedError(f"{path} cannot be read as UTF-8 TOML: {error}") from error
    for name, value in document.items():
        if name in _USER_ONLY_SECTIONS and not is_users:
            raise RefusedError(f"{path}: [{name}] can be set only in {paths.config_file()}")
        if name not in _SECTIONS:
            _set(settings, path, name, value)
        elif isinstance(value, dict):
            for key, inner in value.items():
                _set(settings, path, f"{name}.{key}", inner)
        else:
            raise RefusedError(f"{path}: {name} must be a table")


def _key_of(attribute: str) -> str:
    return attribute.replace("_", ".", 1) if attribute.partition("_")[0] in _SECTIONS else attribute


def _set(settings: Settings, path: str, key: str, value: object) -> None:
    attributes = {_key_of(attribute): attribute for attribute in vars(settings)}
    if key not in attributes:
        raise RefusedError(f"{path}: unknown setting {key}. The settings are: {', '.join(attributes)}")
    current = getattr(settings, attributes[key])
    if type(current) is float and type(value) is int:
        value = float(value)
    if type(value) is not type(current):
        raise RefusedError(f"{path}: {key} must be {_TYPE_NAMES[type(current)]}, not {value!r}")
    if key in _CHOICES and value not in _CHOICES[key]:
        raise RefusedError(f"{path}: {key} must be one of {', '.join(_CHOICES[key])}, not {value!r}")
    merged = current | value if isinstance(current, dict) and isinstance(value, dict) else value
    setattr(settings, attributes[key], merged)
