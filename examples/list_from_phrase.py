"""A list from a phrase. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL."""

import os

from openai import OpenAI

from axctl.ai import make_ai

ai = make_ai(client=OpenAI(), model=os.environ["MODEL"])


@ai
def name_examples(phrase: str, count: int = 3) -> list[str]:
    """Name things that the phrase describes."""
    raise NotImplementedError


for name in name_examples("build tools for Python"):
    print(name)
