"""A tool round trip, step by step. Set OPENAI_BASE_URL, OPENAI_API_KEY and MODEL."""

import os
from typing import Annotated, Any

from openai import OpenAI
from pydantic import BaseModel, Field

from axctl.ai import ToolError, format_tools, handle_tool_calls, is_tool_call_requested, make_tool


class Contact(BaseModel):
    name: str
    phone: str


BOOK = {"helpdesk": Contact(name="Helpdesk", phone="555-0100")}


@make_tool
def find_contact(name: Annotated[str, Field(description="A person or a team")]) -> Contact:
    """Look a name up in the contact book."""
    if name.lower() not in BOOK:
        raise ToolError(f"No such contact. The book has: {', '.join(BOOK)}")
    return BOOK[name.lower()]


client, model, tools = OpenAI(), os.environ["MODEL"], [find_contact]
messages: list[Any] = [{"role": "user", "content": "What is the helpdesk's number?"}]
reply = client.chat.completions.create(model=model, messages=messages, tools=format_tools(tools))
if is_tool_call_requested(reply):
    message = reply.choices[0].message
    # The model's own message must come before the answers to it.
    messages += [message, *handle_tool_calls(tools, message.tool_calls)]
    reply = client.chat.completions.create(model=model, messages=messages, tools=format_tools(tools))
print(reply.choices[0].message.content)
