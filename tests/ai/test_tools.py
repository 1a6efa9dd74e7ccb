import asyncio
import json
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, ValidationError, create_model
from support.model_server import calling, completion, message, tool_call

from axctl.ai import (
    InvalidOutput,
    ToolError,
    TooManySteps,
    Truncated,
    ahandle_tool_calls,
    format_tools,
    handle_tool_calls,
    is_tool_call_requested,
    make_tool,
)

QUESTION = [{"role": "user", "content": "?"}]


class Total(BaseModel):
    total: int


@pytest.fixture
def ran():
    return []


@pytest.fixture
def add(ran):
    @make_tool
    def add(a: Annotated[int, Field(description="First")] = 1, b: int = Field(2, ge=0)) -> Total:
        """Add."""
        ran.append((a, b))
        if a == 13:
            raise ToolError("unlucky")
        return Total(total=a + b // (a != 99))

    return add


def solver(ai, *tools, **options):
    @ai(tools=tools, **options)
    def solve() -> int:
        """Solve."""

    return solve


def contents(messages):
    return [entry["content"] for entry in messages]


def test_a_tool_stays_callable_and_validates_both_ways(add):
    assert add("3", b=4) == Total(total=7)
    with pytest.raises(ValidationError):
        add(b=-1)

    @make_tool(name="liar", description="Lie.")
    def wrong() -> int:
        return "many"

    with pytest.raises(ValidationError):
        wrong()


def test_a_method_is_a_tool_of_its_instance():
    class Book:
        owner = "Ada"

        @make_tool
        def whose(self, prefix: str) -> str:
            """Name the owner."""
            return prefix + self.owner

    assert contents(handle_tool_calls([Book().whose], [tool_call("whose", {"prefix": "by "})])) == ["by Ada"]


def test_formatting(add):
    (entry,) = format_tools({"sum": add})
    function = entry["function"]
    assert (function["name"], function["parameters"]["required"]) == ("sum", [])
    assert function["parameters"]["properties"]["a"]["description"] == "First (default: 1)"
    assert json.loads(function["description"].removeprefix("Add.\nReturns: ")) == Total.model_json_schema()
    with pytest.raises(TypeError, match="Two tools are named add"):
        format_tools([add, add])
    with pytest.raises(TypeError, match="tool name"):
        format_tools({"a b": add})


def test_a_long_result_schema_is_dropped_and_an_open_tool_is_not_strict():
    wide = create_model("Wide", **{f"field{index}": (int, ...) for index in range(50)})

    def look(table: dict[str, int]) -> wide:
        """Look."""

    (entry,) = format_tools([make_tool(look)], api="responses", strict=True)
    assert (entry["description"], entry["strict"]) == ("Look.", False)


def test_a_chat_round_trip_needs_the_models_message(openai_client, server, add):
    from openai import BadRequestError

    def ask(messages):
        return openai_client.chat.completions.create(
            model="m", messages=messages, tools=format_tools([add], strict=True)
        )

    server.will_say(calling(tool_call("add", '{"a":4,"b":5}'), finish_reason="stop"), "9")
    reply = ask(QUESTION)
    asked = reply.choices[0].message
    assert all(map(is_tool_call_requested, (reply, asked, reply.model_dump(), asked.model_dump())))
    answers = handle_tool_calls([add], asked.tool_calls)
    assert answers == [{"role": "tool", "tool_call_id": "call_1", "name": "add", "content": '{"total":9}'}]
    with pytest.raises(BadRequestError, match="must follow"):
        ask([*QUESTION, *answers])
    assert not is_tool_call_requested(ask([*QUESTION, asked, *answers]))


def test_a_responses_round_trip(openai_client, server, add):
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "add", "arguments": "{}"}
    server.will_say({"output": [{"type": "reasoning", "id": "r", "summary": []}, call]}, {"output": []})
    tools = format_tools([add], api="responses")
    reply = openai_client.responses.create(model="m", input=QUESTION, tools=tools)
    assert is_tool_call_requested(reply)
    answers = handle_tool_calls([add], reply.output)
    assert answers == [{"type": "function_call_output", "call_id": "call_1", "output": '{"total":3}'}]
    reply = openai_client.responses.create(model="m", input=[*QUESTION, *reply.output, *answers], tools=tools)
    assert not is_tool_call_requested(reply)


def use(key, **arguments):
    return {"type": "tool_use", "id": key, "name": "add", "input": arguments}


def test_the_loop_with_anthropic(claude, server, add):
    thought = {"type": "thinking", "thinking": "hm", "signature": "s"}
    server.will_say(message(thought, use("t1", a=5), use("t2", a=13), stop_reason="tool_use"), '{"result":7}')
    assert solver(claude, add)() == 7
    replayed, results = contents(server.requests[1]["messages"][1:])
    assert replayed[0] == thought
    assert [(block["content"], block["is_error"]) for block in results] == [
        ('{"total":7}', False),
        ("Error: unlucky", True),
    ]
    assert "output_config" not in server.requests[0]


def test_no_tool_runs_from_a_broken_reply(ai, claude, server, add, ran):
    cut = calling(tool_call("add", "{}"), finish_reason="length")
    malformed = message(use("t1"), stop_reason="schema_enforcement_failed")
    server.will_say(cut, malformed, malformed)
    with pytest.raises(Truncated):
        solver(ai, add)()
    with pytest.raises(InvalidOutput):
        solver(claude, add)()
    assert (ran, is_tool_call_requested(cut), is_tool_call_requested(malformed)) == ([], False, False)


@pytest.mark.parametrize("calls", [None, []])
def test_no_calls(add, calls):
    assert not is_tool_call_requested(completion("hi", "tool_calls", tool_calls=calls))
    assert handle_tool_calls([add], calls) == asyncio.run(ahandle_tool_calls([add], calls)) == []


def test_the_loop_mends_odd_arguments_and_ids(ai, server, add, ran):
    odd = [("", ""), (None, ""), ("null", "same"), ({"a": 5}, "same")]
    server.will_say(calling(*(tool_call("add", *pair) for pair in odd)), "many", '{"result":7}')
    assert solver(ai, add)() == 7
    assert ran == [(1, 2), (1, 2), (1, 2), (5, 2)]
    asked, *answers = server.requests[1]["messages"][2:]
    assert [call["function"]["arguments"] for call in asked["tool_calls"]] == ["{}", "{}", "{}", '{"a":5}']
    assert [call["id"] for call in asked["tool_calls"]] == [answer["tool_call_id"] for answer in answers]
    assert not any("response_format" in request for request in server.requests)


def test_a_bad_call_gets_an_error_and_the_others_run(add, ran):
    given = [("nope", "{}"), ("add", "{oops"), ("add", '{"b":-1}'), ("add", '{"a":13}'), ("add", "{}")]
    calls = [tool_call(*pair, key=str(index)) for index, pair in enumerate(given)]
    answers = handle_tool_calls([add], calls)
    assert ran == [(13, 2), (1, 2)]
    reasons = ["no tool named nope", "Invalid JSON", "b: Input should be greater", "unlucky", '{"total":3}']
    assert all(reason in content for reason, content in zip(reasons, contents(answers), strict=True))
    assert asyncio.run(ahandle_tool_calls([add], calls)) == answers


def test_any_other_exception_propagates(add):
    calls = [tool_call("add", '{"a":99}')]
    with pytest.raises(ZeroDivisionError):
        handle_tool_calls([add], calls)
    with pytest.raises(ZeroDivisionError):
        asyncio.run(ahandle_tool_calls([add], calls))


def test_async_tools_run_together_and_only_asynchronously(ai, server, add, ran):
    both = asyncio.Barrier(2)

    @make_tool
    async def meet(name: str) -> str:
        """Wait for the other."""
        await asyncio.wait_for(both.wait(), 30)
        return name

    calls = [tool_call("add", "{}"), tool_call("meet", {"name": "a"}, "2"), tool_call("meet", {"name": "b"}, "3")]
    with pytest.raises(TypeError, match="meet"):
        handle_tool_calls([add, meet], calls)
    assert ran == []

    @ai(tools=[add, meet])
    async def solve() -> int:
        """Solve."""

    server.will_say(calling(*calls), "3")
    assert asyncio.run(solve()) == 3
    assert contents(server.requests[1]["messages"][3:]) == ['{"total":3}', "a", "b"]


def test_the_loop_ends(ai, server, add, ran):
    server.will_say(*[calling(tool_call("add", "{}"))] * 5)
    with pytest.raises(TooManySteps):
        solver(ai, add, max_steps=3)()
    assert (len(server.requests), len(ran)) == (3, 2)
