"""A harness's own commands are no skills."""


def test_a_command_that_the_harness_answers_itself_is_no_skill(home, repo):
    session = home.session(repo).user("<command-name>/brand-new</command-name>")
    session.user("<local-command-stdout>Set.</local-command-stdout>")
    session.user("<command-name>/ship</command-name>").say("Shipped.")
    home.ingest()
    assert [row["name"] for row in home.json("skills", "taste", "--days=all")["rows"]] == ["ship"]
