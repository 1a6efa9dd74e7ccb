"""A scripted model on loopback, which speaks the Messages, Responses, Chat Completions and Gemini APIs."""

import json
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    name: str
    # Text for a free-form tool.
    arguments: dict | str
    namespace: str | None = None
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex}")


def _messages(step, model):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model, "content": []}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": step.id, "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, model):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
        item["phase"] = "final_answer"
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": step.id, "name": step.name, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": step.id, "name": step.name, "arguments": json.dumps(step.arguments)}
        item |= {"namespace": step.namespace} if step.namespace else {}
    item["id"] = f"item_{uuid.uuid4().hex}"
    response = {"id": f"resp_{uuid.uuid4().hex}", "model": model}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _completions(step, model):
    delta, reason = {"content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": step.id, "type": "function", "function": function}]}
        reason = "tool_calls"
    chunk = {"id": f"chat_{uuid.uuid4().hex}", "object": "chat.completion.chunk", "created": 1, "model": model}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        chunk | {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}},
    ]


def _generate_content(step, model):
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Call) else {"text": step}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


_APIS = {
    ":streamGenerateContent": _generate_content,
    "/v1/messages": _messages,
    "/v1/responses": _responses,
    "/v1/chat/completions": _completions,
}


class Model:
    """Each script is a list of replies, played to the conversation that holds its prompt."""

    def __init__(self):
        self._scripts, self._requests, self._thinking = {}, {}, {}
        # As Gemini is told.
        self.prompt_tokens = 100
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                route = self.path.partition("?")[0]
                if route.endswith(":generateContent"):
                    self.send_response(200)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write(json.dumps(_generate_content("A summary", None)[0]).encode())
                    return
                if not (api := next((_APIS[end] for end in _APIS if route.endswith(end)), None)):
                    self.send_error(404)
                    return
                events = api(model._reply(body), json.loads(body).get("model"))
                if api is _generate_content:
                    events[0]["usageMetadata"]["promptTokenCount"] = model.prompt_tokens
                named = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
                text = "".join(
                    f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True)
                )
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write((text + ("data: [DONE]\n\n" if api is _completions else "")).encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()

    def script(self, *steps, thinking=0, on=None):
        """Gives the prompt that starts it. Each answer in words takes `thinking` seconds."""
        prompt = on or f"Do job {uuid.uuid4().hex[:8]}"
        self._thinking[prompt] = thinking
        self._scripts[prompt], self._requests[prompt] = list(steps), []
        return prompt

    def requests(self, prompt):
        return self._requests[prompt]

    def _reply(self, body):
        request = json.loads(body)
        has_tools = (
            any(tool != {"functionDeclarations": []} for tool in request.get("tools") or ())
            or '"additional_tools"' in body
        )
        # A parent's requests hold its subagent's prompt too, and the parent's script is made last.
        prompt = next((prompt for prompt in reversed(self._scripts) if prompt in body), None)
        if not prompt or not has_tools or request.get("text", {}).get("format"):
            return "A title"
        self._requests[prompt].append(body)
        reply = self._scripts[prompt].pop(0) if self._scripts[prompt] else "The script has ended."
        time.sleep(self._thinking[prompt] if isinstance(reply, str) else 0)
        return reply
