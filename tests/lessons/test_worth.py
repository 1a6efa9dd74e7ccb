"""Advice that is true, and still not for every session."""

from support.loop import stumble


def statuses(home):
    home.ingest()
    return [(one["status"], one["held_back"]) for one in home.json("lessons")["lessons"]]


def test_a_rare_slip_of_long_ago_waits_for_the_user(home, repo):
    for _ in range(3):
        stumble(home.session(repo).user("Go"))
    for count, status in ((70, "told"), (10, "suggested")):
        for _ in range(count):
            home.session(repo).user("Go").say("Done.")
        assert statuses(home)[0][0] == status


def test_a_fix_is_never_pieced_together_from_two_commands(home, repo):
    for subcommand in ("check", "format"):
        session = home.session(repo).user("Go").run("bun run lint", "src/a.ts format\nFound 1 error.", 1)
        session.run(f"bunx biome {subcommand} --write src/a.ts", "Fixed 1 file.").run(
            "bun run lint", "Checked 3 files."
        )
    assert statuses(home) == [("suggested", "its fix worked in only 1 session")]
    assert "biome --write" not in home.ax("lessons")
