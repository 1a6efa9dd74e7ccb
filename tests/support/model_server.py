"""A loopback stand-in for the OpenAI and Anthropic APIs. It gives scripted replies, and a 400 for what they refuse."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jsonschema import Draft202012Validator

_PORTABLE_KEYWORDS = set("type properties required additionalProperties items anyOf enum const description".split())


def completion(content=None, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def tool_call(name, arguments, key="call_1"):
    return {"id": key, "type": "function", "function": {"name": name, "arguments": arguments}}


def calling(*calls, finish_reason="tool_calls"):
    return completion(None, finish_reason, tool_calls=list(calls))


def message(*blocks, stop_reason="end_turn"):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"id": "m", "type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason}


def _check_name(name):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"illegal name {name}"


def _check_strict(root, *, may_recur=True):
    Draft202012Validator.check_schema(root)
    assert root.get("type") == "object" and "anyOf" not in root, "the root must be an object"

    def visit(node, inside, depth):
        if "$ref" in node:
            assert len(node) == 1, "$ref takes no siblings"
            name = node["$ref"].removeprefix("#/$defs/")
            assert name in root.get("$defs", {}), "dangling reference"
            assert may_recur or name not in inside, "recursive schema"
            return None if name in inside else visit(root["$defs"][name], {*inside, name}, depth)
        assert node.keys() <= _PORTABLE_KEYWORDS | {"$defs", "format"}, f"unsupported keyword in {list(node)}"
        assert node.keys() & {"type", "anyOf", "enum", "const"}, "a schema needs a type"
        if node.get("type") == "object":
            assert node.get("additionalProperties") is False, "objects must be closed"
            assert set(node["required"]) == set(node["properties"]), "all keys must be required"
            depth += 1
            assert depth <= 10, "too deep"
        assert len(node.get("enum", ())) <= 1000, "too many enum values"
        children = [*node.get("properties", {}).values(), *node.get("anyOf", ())]
        for child in children + ([node["items"]] if node.get("type") == "array" else []):
            visit(child, inside, depth)
        return None

    visit(root, set(), 0)


def _check_chat(body):
    shape = body.get("response_format", {})
    if shape.get("type") == "json_object":
        assert "json" in json.dumps(body["messages"]).lower(), "a message must say JSON"
    if named := shape.get("json_schema"):
        _check_name(named["name"])
        if named["strict"]:
            _check_strict(named["schema"])
    for tool in body.get("tools", ()):
        _check_name(tool["function"]["name"])
        assert len(tool["function"]["description"]) <= 1024, "description too long"
        if tool["function"].get("strict"):
            _check_strict(tool["function"]["parameters"])
    waiting = set()
    for entry in body["messages"]:
        if entry["role"] == "tool":
            assert entry["tool_call_id"] in waiting, "a tool message must follow the message that asked for it"
            waiting.remove(entry["tool_call_id"])
            continue
        assert not waiting, "every call must be answered first"
        calls = entry.get("tool_calls") or []
        waiting = {call["id"] for call in calls if call["id"] and isinstance(call["function"]["arguments"], str)}
        assert len(waiting) == len(calls), "calls need distinct ids, and arguments as a string"
        assert calls or isinstance(entry["content"], str), "content must be text"
    assert not waiting, "every call must be answered"


def _check_responses(body):
    for tool in body.get("tools", ()):
        _check_name(tool["name"])
        if tool.get("strict", True):
            _check_strict(tool["parameters"])
    asked = set()
    for item in body["input"]:
        if item.get("type") == "function_call":
            asked.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            assert item["call_id"] in asked, "no call has this call_id"
            asked.remove(item["call_id"])
    assert not asked, "every call must be answered"


def _check_messages(body):
    assert body["max_tokens"] > 0
    if shape := body.get("output_config", {}).get("format"):
        _check_strict(shape["schema"], may_recur=False)
    for tool in body.get("tools", ()):
        _check_name(tool["name"])
        assert tool["input_schema"]["type"] == "object"
    waiting = []
    for entry in body["messages"]:
        assert entry["role"] in ("user", "assistant") and entry["content"], "bad role, or empty content"
        blocks = entry["content"] if isinstance(entry["content"], list) else [{"type": "text"}]
        assert [block.get("tool_use_id") for block in blocks[: len(waiting)]] == waiting, "results must lead"
        assert sum(block["type"] == "tool_result" for block in blocks) == len(waiting), "a result without a call"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert not waiting, "every call must be answered"


_CHECKS = {"/v1/chat/completions": _check_chat, "/v1/responses": _check_responses, "/v1/messages": _check_messages}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.requests.append(body)
        self.server.headers += self.headers.values()
        given = filter(None, (self.headers["Authorization"], self.headers["X-Api-Key"]))
        self.server.keys += [key.removeprefix("Bearer ") for key in given]
        try:
            _CHECKS[self.path](body)
            assert self.server.replies, "no reply is scripted"
            status, reply = 200, self.server.replies.pop(0)
        except AssertionError as error:
            status, reply = 400, {"error": {"type": "invalid_request_error", "message": str(error)}}
        if isinstance(reply, int):
            status, reply = reply, {"error": {"message": "scripted failure"}}
        elif isinstance(reply, str):
            reply = message(reply) if self.path == "/v1/messages" else completion(reply)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.replies, self.requests, self.keys, self.headers = [], [], [], []

    def will_say(self, *replies):
        """Each is a reply's text, a whole response, or an HTTP status."""
        self.replies += replies

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
