"""The manual's links lead somewhere, and its commands and flags exist."""

import re

import click
import pytest
from support.needs import ROOT

from axctl.cli.main import root

PAGES = [page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]) if page.name != "cli.md"]
# The changelog also names what has gone.
CURRENT = [page for page in PAGES if page.name != "CHANGELOG.md"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def command_lines(page):
    scripts = "".join(body for language, body in FENCED.findall(page.read_text()) if language == "sh")
    return [*re.findall(r"(?:^|&& )ax ([^#&\n]+)", scripts, re.MULTILINE), *re.findall(r"`ax ([^`]+)`", prose(page))]


def unknown_words(line):
    context, words = click.Context(root), re.sub(r"'.*?'|\".*?\"", "", line).split()
    while words and isinstance(context.command, click.Group) and words[0][0].isalpha():
        if not (command := context.command.get_command(context, words[0])):
            return words[:1]
        context, words = click.Context(command, context), words[1:]
    flags = {flag for option in context.command.get_params(context) for flag in (*option.opts, *option.secondary_opts)}
    return [word for word in words if word.startswith("--") and word.partition("=")[0] not in flags]


@pytest.mark.parametrize("page", CURRENT, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    assert {line: unknown for line in command_lines(page) if (unknown := unknown_words(line))} == {}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def is_dead(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    assert list(filter(is_dead, re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)))) == []
