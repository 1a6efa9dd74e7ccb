"""No rule goes quadratic on a long line. One that did would take hours here, and meet the CPU limit."""

import resource
import subprocess
import sys
import textwrap

EVERY_PATTERN_ON_LONG_TEXT = """
    from axctl.base import redaction, safety, search, signatures, text
    from axctl.briefing import triggers
    from axctl.feedback import corrections
    from axctl.lessons.fixes import attempts, false_fixes
    from axctl.retros import blocks as retro_blocks
    from axctl.shell import blame, check_results, commands, error_forms, findings, harmless, plain_values
    from axctl.base.records import Session

    rules = [
        redaction.redact, signatures.signature, signatures.masked, commands.command_norm, commands.check_kind,
        search.indexed_text, search.terms, safety.risk, safety.is_safe_note, text.printable,
        error_forms.complaining_lines,
        lambda line: corrections.human_intent(line, "ok"),
        lambda line: check_results.check_result("go test | tail", "ok", 0, line), findings.broken_rules,
        harmless.is_harmless_command, plain_values.plain_command, lambda line: blame.blamed(line, "no"),
        false_fixes.is_of_the_moment, lambda line: error_forms.cause_line([line]),
        lambda line: attempts.attempts(line, "/"),
        lambda line: retro_blocks.from_reply(line, Session("s", "claude"), "now"),
        lambda line: triggers.shows_error({"refusal": "write"}, line + " not permitted"),
        lambda line: [error_forms.complaint(one) for one in signatures.output_lines(line + " no such file")],
    ]
    units = [
        "a", "A", "aB", " ", "\\n", "/", "a/", "-", "1", ".", "a:", '"', "'", "`", "\\\\", "$(", "(", "<<a\\n",
        "\\x1b[", "\\x1b]",
        "sk-", "eyJ", "token", "token=", "://", "-----BEGIN ", "curl ", "git push ", "```ax-retro\\n", "a;", "sudo ",
        '"$(', "[[ ", "1 a, ", "a.go:1:1: ", "pytest && ",
        "| password |\\n", " is the password", "auth=(a,", "://a:b@c/",
    ]
    for unit in units:
        for rule in rules:
            rule(unit * (150_000 // len(unit)))
    print("finished", len(units) * len(rules))
"""


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_every_text_rule_finishes_on_long_repetitive_text():
    command = [sys.executable, "-c", textwrap.dedent(EVERY_PATTERN_ON_LONG_TEXT)]
    done = subprocess.run(command, preexec_fn=limited(resource.RLIMIT_CPU, 90), capture_output=True, text=True)
    assert done.stdout.startswith("finished"), done.stderr


def test_a_line_past_the_limit_and_deep_nesting_are_refused_under_a_memory_cap(home, repo):
    session = home.session(repo).user("before")
    with open(session.path, "ab") as file:
        file.truncate(file.tell() + 2**30)
        file.write(b'\n{"type":"user","message":{"content":[{"input":' + b"[" * 200_000 + b"\n")
    session.say("after")
    command = [sys.executable, "-m", "axctl", "ingest", "--stages=claude", "--json"]
    done = subprocess.run(
        command, preexec_fn=limited(resource.RLIMIT_DATA, 900 * 2**20), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "longer than 256 MiB" in done.stdout
    assert "Skipped 2 lines" in done.stderr
    assert home.json("sessions", "list")["sessions"][0]["turns"] == 2


def test_a_hook_ignores_an_event_past_its_limit(home):
    done = home.run("hook", "fire", stdin=b'{"hook_event_name": "Stop", "x": "' + b"a" * 70 * 2**20 + b'"}')
    assert (done.code, done.out) == (0, "")
