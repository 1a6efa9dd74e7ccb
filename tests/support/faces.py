"""Deciding on a lesson through each face, in the same words. Each call gives whether it was carried out."""

import json

from starlette.testclient import TestClient

from axctl.web.app import create_app

_IMPROVE = {
    "write": "accept --auto-scaffold",
    "trial": "accept --trial",
    "enforce": "accept --guard",
    "task": "accept",
    "mute": "reject",
    "erase": "undo --files-only",
    "undo": "undo",
}


class Faces:
    NAMES = ("lessons", "improve", "api")

    def __init__(self, home):
        self.home, self.api = home, TestClient(create_app(), "http://127.0.0.1")

    def post(self, address, **body):
        answer = self.api.post(address, json=body)
        assert answer.status_code in (200, 400, 404, 409, 422), answer.text
        return answer

    def _run(self, *arguments):
        done = self.home.run(*arguments)
        assert done.code in (0, 2) or "has no experiment" in done.err, done.err
        return done.code == 0

    def decide(self, face, verb, lesson_id, text=None, verdict=None):
        if verb == "verdict" and face == "api":
            return self.post(f"/api/improve/{lesson_id}/verdict", verdict=verdict, force=True).is_success
        if verb == "verdict":
            return self._run("improve", "verdict", lesson_id, f"--set={verdict}", "--force")
        if face == "api":
            check = self.api.get(f"/api/lessons/{lesson_id}").json()["lesson"]["check"]
            body = {"text": text, "check": json.dumps(check)} if verb == "edit" else {}
            return self.post(f"/api/lessons/{lesson_id}/{verb}", **body).is_success
        if verb == "task" or (face == "improve" and verb in _IMPROVE):
            return self._run("improve", *_IMPROVE[verb].split(), lesson_id)
        words = {"stop-enforcing": ["enforce", "--off"], "edit": ["edit", f"--text={text}"]}.get(verb, [verb])
        return self._run("lessons", *words, lesson_id)
