"""A made-up project in which the person repeats themselves, and a scripted reader for its requests."""

import json

DRAFTS = "Open pull requests as drafts."
CHECK = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}


def history(home, repo):
    sessions = [home.session(repo) for _ in range(2)]
    for session, words in zip(sessions, ("no, that should be a draft PR", "why is it not a draft PR?"), strict=True):
        session.user("Add a coupon field and send it for review").run("gh pr create --fill", "pull/1")
        session.say("The pull request is open.").user(words).say("Converted.")
    home.ingest()
    return sessions


def reader(request):
    """The answer of a model that knows one wish: it cites every session in which a draft PR is asked for."""
    if "sessions" in request:
        said = [
            {"session": one["session"], "quote": "a draft PR"}
            for one in request["sessions"]
            if any("a draft PR" in turn for turn in one["turns"])
        ]
        known = next((key for key, text in request["known"].items() if text == DRAFTS), None)
        return [{"known": known, "text": DRAFTS, "said": said}] if said else []
    if "notes" in request:
        notes = [note["id"] for note in request["notes"] if note["text"] == DRAFTS]
        return [{"notes": notes, "text": DRAFTS, "same_as": None, "rule": None, "overrides": None}]
    if "wishes" in request:
        wishes = [key for key, text in request["wishes"].items() if text == DRAFTS]
        return [{"wish": key, "file": None, "line": None, "text": DRAFTS, "check": CHECK} for key in wishes]
    if "drafts" in request:
        return [{"number": one["number"], "false_alarms": "None", "check": one["check"]} for one in request["drafts"]]
    return []


def learn(home, answer=reader, *flags):
    """Run `ax learn --packets` to its end. Gives its last result, and each request's input."""
    folder, requests = home.path / "packets", []
    while not (done := home.json("learn", f"--packets={folder}", *flags))["is_done"]:
        for path in done["waiting"]:
            with open(path) as file:
                requests.append(json.loads(json.load(file)["user"]))
            with open(path.replace(".request.", ".answer."), "w") as file:
                json.dump({"result": answer(requests[-1])}, file)
    return done, requests
