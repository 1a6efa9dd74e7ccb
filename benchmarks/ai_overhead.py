"""The caller's CPU per model call: the bare `openai` client, `axctl.ai`, and instructor if it is installed.

The server is a loopback process of its own, so its time is not counted. Rounds alternate, to share out noise.
"""

import json
import multiprocessing
import statistics
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from importlib.util import find_spec

from openai import OpenAI
from pydantic import BaseModel

from axctl.ai import make_ai

ROUNDS, CALLS, BUDGET = 30, 25, 1.15
TEXT = "Mira is 41 and lives in Oslo."


class Person(BaseModel):
    name: str
    age: int
    city: str


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": '{"name":"Mira","age":41,"city":"Oslo"}'}
        choices = [{"index": 0, "finish_reason": "stop", "message": message}]
        body = json.dumps({"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": choices})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def serve(ports):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


def contenders(client):
    @make_ai(client=client, model="m")
    def extract(text: str) -> Person:
        """Extract the person."""

    # The bare client sends the same request, built beforehand, and only decodes the reply.
    request = extract.request(TEXT)
    found = {
        f"openai {version('openai')}": lambda: json.loads(
            client.chat.completions.create(**request).choices[0].message.content
        ),
        "axctl.ai": lambda: extract(TEXT),
    }
    if find_spec("instructor"):
        import instructor

        patched = instructor.from_openai(client, mode=instructor.Mode.JSON_SCHEMA)
        found[f"instructor {version('instructor')}"] = lambda: patched.create(
            model="m",
            response_model=Person,
            messages=[{"role": "system", "content": "Extract the person."}, {"role": "user", "content": TEXT}],
        )
    return found


def cpu_per_call(call):
    start = time.process_time()
    for _ in range(CALLS):
        call()
    return (time.process_time() - start) / CALLS


def main():
    ports = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(ports,), daemon=True).start()
    calls = contenders(OpenAI(base_url=f"http://127.0.0.1:{ports.get()}/v1", api_key="dummy"))
    _warm_up, *rounds = [[cpu_per_call(call) for call in calls.values()] for _ in range(ROUNDS + 1)]
    ratios = {}
    for index, name in enumerate(calls):
        ratios[name] = statistics.median(times[index] / times[0] for times in rounds)
        print(f"{name:20} {statistics.median(times[index] for times in rounds) * 1000:.2f} ms  {ratios[name]:.2f}x")
    return ratios["axctl.ai"] > BUDGET


if __name__ == "__main__":
    sys.exit(main())
