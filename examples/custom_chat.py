"""Any function from two strings to one can be the model. This one needs no SDK. Set OPENAI_BASE_URL and MODEL."""

import json
import os
from typing import Literal
from urllib.request import Request, urlopen

from pydantic import BaseModel, Field

from axctl.ai import make_ai


def chat(system: str, user: str) -> str:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    body = json.dumps({"model": os.environ["MODEL"], "messages": messages}).encode()
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    with urlopen(Request(url, body, {"Content-Type": "application/json"})) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


class Triage(BaseModel):
    severity: Literal["low", "high"]
    area: str = Field(description="One word")


@make_ai(chat=chat)
def triage(report: str) -> Triage:
    """Triage this bug report."""
    raise NotImplementedError


print(triage("Checkout charges every card twice."))
