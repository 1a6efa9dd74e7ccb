"""The dashboard's handoffs in Chromium."""

from playwright.sync_api import expect


def test_copy_gives_the_handoff_as_the_command_prints_it(page, home, repo):
    session = home.session(repo, gitBranch="vat").user('Round the "VAT" & keep <b>Gr\u00f6\u00dfe</b> as it is')
    session.edit("vat.py").say("Done.").user("Never use floats for money").say("Noted.")
    home.ingest()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/handoffs")
    page.locator('a[href^="/handoffs/read"]').first.click()
    page.get_by_role("button", name="Copy the handoff").click()
    expect(page.get_by_role("status")).to_contain_text("Copied: the handoff")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == home.json("handoff", "--branch=vat")["text"]
    assert "Never use floats" in copied and "Gr\u00f6\u00dfe" in copied
