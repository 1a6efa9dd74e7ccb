import asyncio
import enum
import inspect
import json
import threading
from datetime import date
from typing import Annotated, Any, Generic, Literal, TypeVar

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, field_validator
from support.model_server import completion, message

from axctl.ai import InvalidOutput, Refused, Truncated, make_ai

T = TypeVar("T")


class Count(BaseModel):
    n: int


class Note(BaseModel):
    text: str


class Tree(BaseModel):
    children: list["Tree"]
    twin: "Tree | None" = Field(None, description="Its double")


class Color(enum.Enum):
    RED = "red"


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


def returning(ai, kind):
    @ai
    def answer() -> kind:
        """Answer {verbatim}."""

    return answer


def sent_format(server):
    return server.requests[-1]["response_format"]["json_schema"]


def test_fields_named_like_keywords_are_kept(either, server):
    names = ["title", "description", "default", "properties"]
    model = create_model("Odd", **dict.fromkeys(names, (str, ...)))
    server.will_say(json.dumps(dict.fromkeys(names, "x")))
    assert returning(either, model)().properties == "x"
    assert json.dumps(names) in json.dumps(server.requests[0])


def test_a_described_reference_is_bare_on_the_wire_and_described_in_the_prompt(ai, server):
    class Outer(BaseModel):
        inner: Count = Field(description="How many sheep")

    server.will_say('{"inner":{"n":1}}')
    assert returning(ai, Outer)().inner.n == 1
    assert sent_format(server)["schema"]["properties"]["inner"] == {"$ref": "#/$defs/Count"}
    assert "How many sheep" in server.requests[0]["messages"][0]["content"]


def test_a_recursive_model(ai, claude, server):
    server.will_say(*['{"children":[{"children":[]}]}'] * 2)
    assert returning(ai, Tree)() == Tree(children=[Tree(children=[])])
    assert sent_format(server)["strict"] is True
    assert returning(claude, Tree)().children
    assert "output_config" not in server.requests[1]


def nested(levels):
    return create_model(f"Level{levels}", inner=(nested(levels - 1) | None, ...)) if levels else Count


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        (dict[str, int], {"a": 1}, {"a": 1}),
        (Any, [1], [1]),
        (list, [1], [1]),
        (tuple[int, str], [1, "a"], (1, "a")),
        (Literal[tuple(range(1001))], 7, 7),
        (nested(10) | None, None, None),
        (list[create_model("Open", __config__=ConfigDict(extra="allow"))], [], []),
    ],
)
def test_what_cannot_be_enforced_is_sent_open(ai, claude, server, kind, value, expected):
    server.will_say(*[json.dumps({"result": value})] * 2)
    assert returning(ai, kind)() == expected
    assert sent_format(server)["strict"] is False
    assert returning(claude, kind)() == expected
    assert "output_config" not in server.requests[1]


def test_a_dict_is_not_forced_to_be_empty(ai):
    schema = returning(ai, dict[str, int]).request()["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["result"]["additionalProperties"] == {"type": "integer"}


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        (Count | Note, {"text": "a"}, Note(text="a")),
        (Count | None, None, None),
        (Color, "red", Color.RED),
        (list[Count], [{"n": 1}], [Count(n=1)]),
        (set[int], [1], {1}),
        (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "dog"}, Dog(kind="dog")),
    ],
)
def test_other_types_are_wrapped_and_unwrapped(either, server, kind, value, expected):
    server.will_say(json.dumps({"result": value}))
    assert returning(either, kind)() == expected
    assert '"required": ["result"], "additionalProperties": false' in json.dumps(server.requests[0])


def test_a_models_own_result_field_stays(ai, server):
    model = create_model("Own", result=(int, ...))
    server.will_say('{"result":3}')
    assert returning(ai, model)() == model(result=3)


def test_a_generic_name_is_made_legal(ai, server):
    class Page(BaseModel, Generic[T]):
        items: list[T]

    server.will_say('{"items":[{"n":1}]}')
    assert returning(ai, Page[Count])().items == [Count(n=1)]
    assert sent_format(server)["name"] == "Page_Count"


def test_aliases_and_strict_dates(either, server):
    class Event(BaseModel, strict=True):
        day: date = Field(validation_alias="onDay", serialization_alias="out")

    server.will_say('{"onDay":"2025-03-04"}')
    assert returning(either, Event)().day == date(2025, 3, 4)
    assert '"required": ["onDay"]' in json.dumps(server.requests[0])


def test_constraints_move_into_the_description_and_are_enforced_here(ai, server):
    server.will_say('{"result":"x"}', '{"result":"12"}')
    assert returning(ai, Annotated[str, Field(pattern=r"\d+", max_length=2000, description="Digits")])() == "12"
    described = r'Digits (pattern: "\\d+", maxLength: 2000)'
    assert sent_format(server)["schema"]["properties"]["result"] == {"type": "string", "description": described}


@pytest.mark.filterwarnings("error")
def test_parameters_with_reserved_names(ai):
    @ai
    def odd(_x: int, /, schema: str, json: bool, *, model_config: int = 4) -> int:
        """Count."""

    sent = odd.request(1, "s", json=True)["messages"][1]["content"]
    assert json.loads(sent) == {"_x": 1, "schema": "s", "json": True, "model_config": 4}
    with pytest.raises(ValidationError, match="_x"):
        odd("many", "s", True)


def test_string_annotations_and_methods(ai, server):
    class Local(BaseModel):
        n: int

    @ai
    def local(value: "Annotated[int, Field(description='Sheep')]") -> "Local":
        """Count."""

    class Shepherd:
        @ai
        def count(self, flock: "Note") -> "Count":
            """Count."""

    server.will_say('{"n":1}', '{"n":2}')
    assert (local(5), Shepherd().count(Note(text="a"))) == (Local(n=1), Count(n=2))
    assert [request["messages"][1]["content"] for request in server.requests] == ["5", '{"text":"a"}']
    assert "Sheep" in server.requests[0]["messages"][0]["content"]
    assert list(inspect.signature(local).parameters) == ["value"]


def test_a_method_may_return_its_own_class(ai, server):
    class Draft(BaseModel):
        text: str

        @ai
        def shorter(self, text: str) -> "Draft":
            """Shorten."""

    server.will_say('{"text":"a"}')
    assert Draft(text="").shorter("abc") == Draft(text="a")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def f(*args: int) -> int: 'Doc.'", r"\*args"),
        ("def f(**kwargs: int) -> int: 'Doc.'", r"\*\*kwargs"),
        ("def f(a: int) -> int: ...", "docstring"),
        ("def f(a: int): 'Doc.'", "return type"),
        ("def f(a) -> int: 'Doc.'", "parameter a"),
    ],
)
def test_a_bad_stub_fails_at_decoration(ai, source, reason):
    exec(source, names := {})
    with pytest.raises(TypeError, match=reason):
        ai(names["f"])


def test_lone_surrogates_are_replaced(either, server):
    @either
    def read(short: Annotated[str, Field(max_length=9)], note: Note, table: dict[str, int]) -> int:
        """Read."""

    server.will_say("1", "2")
    assert (read("a\ud83d", Note(text="b\udc00"), {}), read("", Note(text=""), {"c\ud800": 1})) == (1, 2)
    first, second = (json.loads(request["messages"][-1]["content"]) for request in server.requests)
    assert (first["short"], first["note"]) == ("a\ufffd", {"text": "b\ufffd"})
    assert [key.rstrip("\ufffd") for key in second["table"]] == ["c"]


def test_async_clients_are_detected(server):
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI

    async def count() -> Count:
        """Count."""

    async def use(client):
        async with client:
            ai = make_ai(client=client, model="m")
            with pytest.raises(TypeError, match="async def"):
                returning(ai, Count)
            assert inspect.iscoroutinefunction(ai(count))
            return await ai(count)()

    server.will_say('{"n":1}', '{"n":2}')
    assert asyncio.run(use(AsyncOpenAI(base_url=f"{server.url}/v1", api_key="dummy"))).n == 1
    assert asyncio.run(use(AsyncAnthropic(base_url=server.url, api_key="dummy"))).n == 2


def test_an_async_stub_runs_a_sync_chat_in_a_thread_and_awaits_an_async_one():
    async def thread() -> int:
        """Which thread?"""

    async def chat(system, user):
        return str(threading.get_ident())

    here = threading.get_ident()
    assert asyncio.run(make_ai(chat=lambda system, user: str(threading.get_ident()))(thread)()) != here
    assert asyncio.run(make_ai(chat=chat)(thread)()) == here
    assert asyncio.run(make_ai(chat=lambda system, user: chat(system, user))(thread)()) == here
    with pytest.raises(TypeError, match="async def"):
        returning(make_ai(chat=lambda system, user: chat(system, user)), int)()


def test_a_custom_prompt_gains_the_word_json_only_when_it_must(ai, server):
    server.will_say("1")
    assert returning(ai(mode="json", system_prompt=lambda text, *_: text), int)() == 1
    assert server.requests[0]["messages"][0]["content"] == "Answer {verbatim}.\nReply in JSON."
    request = returning(ai(system_prompt=lambda *parts: "|".join(parts)), Count).request()
    description, _, output = request["messages"][0]["content"].split("|")
    assert (description, json.loads(output)) == ("Answer {verbatim}.", Count.model_json_schema())


def test_modes_and_options(openai_client, anthropic_client):
    def request(client=openai_client, **options):
        return returning(make_ai(client=client, model="m", **options), Count).request()

    assert request(mode="prompt").keys() == {"model", "messages"}
    assert request(mode="json")["response_format"] == {"type": "json_object"}
    schema = request()["response_format"]["json_schema"]["schema"]
    assert request(client_supports_json_schema=True)["response_format"] == {"type": "json_object", "schema": schema}
    assert request(temperature=0)["temperature"] == 0
    config = request(anthropic_client, output_config={"effort": "low"})["output_config"]
    assert config == {"effort": "low", "format": {"type": "json_schema", "schema": schema}}
    with pytest.raises(ValueError, match="mode must be"):
        request(mode="xml")


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        (Count, '```json\n{"n":1}\n```', Count(n=1)),
        (Count, 'Say {n} or { or "this: {"n":1}, no, {"n":2}. Not {"m":{"n":3}}.', Count(n=2)),
        (Count, '<think>{"n":1}</think>{"n":2}', Count(n=2)),
        (Note, r'{"text":"```json {\"a\"} <think>"}', Note(text='```json {"a"} <think>')),
        (Note, 'Here: {"text":"} </think> ``` <think>"} done', Note(text="} </think> ``` <think>")),
        (list[str], '["a"]', ["a"]),
        (list[str], '<think>["b"]</think>\n```json\n["a"]\n```', ["a"]),
    ],
)
def test_the_answer_is_found(either, server, kind, reply, expected):
    server.will_say(reply)
    assert returning(either, kind)() == expected


class Optional(BaseModel):
    title: str = ""
    n: int = 0


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        (Count, '<think>{"n":1}</think>No idea.'),
        (Count, '<think>{"n":1}'),
        (Count, '{"n":1}</think>No idea.'),
        (Count, 'See {"broken": {"n":1}, oops}'),
        (Count, '{"a":' * 100_000),
        (Optional, '{"result":{"n":1}}'),
        (Optional, json.dumps(Optional.model_json_schema())),
        (float, '{"result":NaN}'),
        (Count | None, completion(None)),
        (Count, completion() | {"choices": []}),
        (Literal["high"], '{"result":"High"}'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_reply_is_retried_then_raised(ai, server, kind, reply):
    server.will_say(reply, reply)
    with pytest.raises(InvalidOutput) as caught:
        returning(ai, kind)()
    assert (len(server.requests), caught.value.raw.id) == (2, "c")


def test_a_repair_quotes_custom_validators(either, server):
    class Even(Count):
        @field_validator("n")
        @classmethod
        def even(cls, n):
            if n % 2:
                raise ValueError("must be even")
            return n

    server.will_say("", '{"n":1}', '{"n":2}')
    assert returning(either(retries=2), Even)().n == 2
    reply, complaint = server.requests[2]["messages"][-2:]
    assert reply == {"role": "assistant", "content": '{"n":1}'}
    assert "n: Value error, must be even" in complaint["content"]


@pytest.mark.parametrize(
    ("client", "reply", "error"),
    [
        ("ai", completion('{"n":1}', "length"), Truncated),
        ("ai", completion(refusal="No."), Refused),
        ("ai", completion('{"n":1}', "content_filter"), Refused),
        ("claude", message('{"n":1}', stop_reason="max_tokens"), Truncated),
        ("claude", message('{"n":1}', stop_reason="model_context_window_exceeded"), Truncated),
        ("claude", message(stop_reason="refusal"), Refused),
    ],
)
def test_a_refused_or_cut_reply_is_not_retried(request, server, client, reply, error):
    server.will_say(reply)
    with pytest.raises(error):
        returning(request.getfixturevalue(client), Count)()
    assert len(server.requests) == 1


def test_thinking_blocks_are_skipped(claude, server):
    server.will_say(message({"type": "thinking", "thinking": '{"n":1}', "signature": "s"}, '{"n":', "2}"))
    assert returning(claude, Count)().n == 2


def test_sdk_errors_pass_through(ai, server):
    from openai import RateLimitError

    server.will_say(429)
    with pytest.raises(RateLimitError):
        returning(ai, Count)()


@given(st.lists(st.sampled_from(["{", "}", '"', "\\", "```", "<think>", "</think>", "[", "é", "\n"])).map("".join))
def test_any_text_survives_inside_a_reply(text):
    reply = f"<think>hm</think>Sure:\n```json\n{json.dumps({'text': text})}\n```"
    assert returning(make_ai(chat=lambda system, user: reply), Note)().text == text
