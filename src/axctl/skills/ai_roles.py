"""Asking the user's model what role a skill plays."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from axctl.base import config
from axctl.base.redaction import storable
from axctl.base.text import one_line
from axctl.harnesses import endpoint

_LONGEST_DESCRIPTION = 1_000


class RoleGuess(BaseModel):
    rationale: str = Field(description="One sentence")
    primary_role: str
    secondary: list[str]
    confidence: Annotated[float, Field(ge=0, le=1)]


def role_classifier(roles: Mapping[str, str], agent: str | None = None) -> Callable[[str, str, str], RoleGuess]:
    """A function from a skill's name, description and body to its roles. `roles` gives each role's meaning."""
    settings = config.load()
    model = endpoint.chosen(settings, agent)
    known: Any = Literal[tuple(roles)]
    answer: Any = create_model("Roles", __base__=RoleGuess, primary_role=(known, ...), secondary=(list[known], ...))

    @model.ai
    def choose_roles(roles: dict[str, str], name: str, description: str, body: str) -> answer:
        """Choose the role that this skill of a coding agent mainly plays, and any others that it clearly plays too."""
        raise NotImplementedError

    def classify(name: str, description: str, body: str) -> RoleGuess:
        description, body = storable(description, _LONGEST_DESCRIPTION), storable(body, settings.ai_max_input_chars)
        with model.explained_failures():
            guess: RoleGuess = choose_roles(dict(roles), name, description, body)
        guess.secondary = [role for role in dict.fromkeys(guess.secondary) if role != guess.primary_role]
        guess.rationale = one_line(storable(guess.rationale), 300)
        return guess

    return classify
