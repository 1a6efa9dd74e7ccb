"""What Claude Code says of tokens and cost, and which of its lines make up one response."""

from typing import Any

import msgspec
from msgspec import Struct

from axctl.base.records import RecordedCost
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import Recorder, dollars, label, text_of
from axctl.harnesses.reading.tools import objects

_MOST_RECENT_RESPONSES = 8
_PROMPT_FIELDS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_COST_FIELDS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def record_usage(
    recorder: Recorder, key: str, usage: dict[str, Any], model: str | None = None, cost: object = None
) -> None:
    get = usage.get
    split, details, tools = get("cache_creation"), get("output_tokens_details"), get("server_tool_use")
    request = recorder.usage(
        key,
        fresh=get("input_tokens"),
        output=get("output_tokens"),
        cache_read=get("cache_read_input_tokens"),
        cache_write=get("cache_creation_input_tokens"),
        cache_write_1h=isinstance(split, dict) and split.get("ephemeral_1h_input_tokens"),
        reasoning=isinstance(details, dict) and details.get("thinking_tokens"),
        priority=get("speed") == "fast",
        model=model,
        cost=cost,
    )
    if request:
        request.is_regional = get("inference_geo") == "us"
        request.web_searches = recorder.count(tools.get("web_search_requests")) if isinstance(tools, dict) else 0
    for index, iteration in enumerate(objects(usage["iterations"]) if get("iterations") else ()):
        if iteration.get("type") == "advisor_message":
            record_usage(recorder, f"{key}/advisor/{index}", iteration, text_of(iteration.get("model")))


def record_costs(recorder: Recorder, state: dict[str, Any]) -> None:
    """A `cost-state` record holds running totals. For a model that Claude Code does not know, they are a guess."""
    costs = []
    for model, totals in json_object(state.get("modelUsage")).items():
        fresh, output, read, written = (recorder.count(json_object(totals).get(name)) for name in _COST_FIELDS)
        hour = min(written, recorder.count(json_object(totals).get("cacheCreationEphemeral1hInputTokens")))
        tokens = (fresh, output, read, written - hour, hour)
        if any(tokens) and (cost := dollars(totals.get("costUSD"))):
            costs.append(RecordedCost(label(model) or "", tokens, cost))
    if costs and not state.get("hasUnknownModelCost"):
        recorder.session.recorded_costs = msgspec.json.encode(costs).decode()


class Response(Struct, gc=False):
    key: str
    ts: str
    # As its latest line had it. The lines of a response repeat it, mostly unchanged.
    usage: bytes
    # How many prompts and results the session had by then.
    prompts: int
    results: int

    def has_ended(self, recorder: Recorder, prompts: int, usage: bytes, *, is_only_a_call: bool) -> bool:
        """Whether a later line with the same id is another response. Some proxies give every response one id."""
        if (prompts == self.prompts and recorder.finish_seq == self.results) or (recorder.ts or "") <= self.ts:
            return False
        if prompts != self.prompts or not is_only_a_call:
            return True
        # A result can arrive between the parallel calls of one response, but their prompt is the same.
        before, now = json_object(self.usage), json_object(usage)
        sizes = [[counts.get(name) or 0 for name in _PROMPT_FIELDS] for counts in (before, now)]
        return any(sizes[0]) and any(sizes[1]) and sizes[0] != sizes[1]


class Responses(Struct):
    # By message id.
    recent: dict[str, Response] = {}
    prompts: int = 0

    def of_line(self, recorder: Recorder, message_id: str, usage: bytes, *, is_only_a_call: bool) -> tuple[str, bool]:
        """The key of the response that a line is part of, and whether the line has anything new to say of usage."""
        earlier, key = self.recent.pop(message_id, None), message_id
        if earlier and earlier.has_ended(recorder, self.prompts, usage, is_only_a_call=is_only_a_call):
            earlier, key = None, f"{message_id}/{recorder.ts}"
        key = earlier.key if earlier else key
        self.recent[message_id] = Response(key, recorder.ts or "", usage, self.prompts, recorder.finish_seq)
        if len(self.recent) > _MOST_RECENT_RESPONSES:
            del self.recent[next(iter(self.recent))]
        return key, not earlier or earlier.usage != usage
