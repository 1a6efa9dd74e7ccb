import json

import pytest
from support.planted import PLANTED

from axctl.base.home_paths import home_pattern
from axctl.base.redaction import redact


@pytest.mark.parametrize("kind", PLANTED)
def test_a_secret_goes_also_when_escaped(kind):
    text, secret = PLANTED[kind]
    for form in (text, json.dumps({"text": text.replace("see ", "line\n")}), text.replace("see ", "\x1b[32m")):
        assert secret not in redact(form)
        assert redact(redact(form)) == redact(form)


@pytest.mark.parametrize(
    "text",
    [
        "a task-list and a risk-assessment-for-release-2",
        "max_tokens=4096, token = parse(line)",
        "pass --password to log in, or --token $TOKEN",
        "curl -u dev:$PASSWORD https://example.com:8080/a",
        "git@example.com:acme/shop.git",
    ],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("home", "text", "expected"),
    [
        ("/home/a.b", "/home/a.b/x -home-a-b-x \\/home\\/a.b %2Fhome%2Fa.b /home/a.bc", "~/x ~-x ~ ~ /home/a.bc"),
        ("/root", "cd /root/x; app/root --root", "cd ~/x; app/root --root"),
        ("C:\\Users\\dev", "C:\\\\Users\\\\dev\\\\x", "C:~\\\\x"),
        ("/", "/etc/hosts", "/etc/hosts"),
    ],
)
def test_a_home_is_found_in_each_spelling(home, text, expected):
    assert home_pattern([home]).sub("~", text) == expected
