"""An installed ax works from outside the checkout."""

import json
import os
import subprocess
import sys

import pytest
from support.needs import ROOT, need

import axctl
from axctl.harnesses import harness

# The package index's settings may live in the real home, which the scratch one hides.
INSTALL_ENVIRONMENT = dict(os.environ)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install(home, tmp_path, source):
    need(os.environ.get("CI") or os.environ.get("AX_TEST_INSTALL"), "a package index; set AX_TEST_INSTALL=1")
    target = tmp_path / "installed"
    requirement = ROOT if source == "wheel" else f"git+file://{ROOT}"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, requirement]
    subprocess.run(install, check=True, env=INSTALL_ENVIRONMENT)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True)

    assert python("-c", "import axctl; print(axctl.__file__)").stdout.startswith(str(target))
    assert (target / "axctl/setup/shipped/skills/ax-retro/SKILL.md").is_file()
    shown = python(target / "bin/ax", "demo").stdout
    assert "Run `uv run pytest`, not `pytest`" in shown
    assert "Keep prices in whole cents" in shown.partition("next session starts")[2]


def test_the_marketplaces_plugin_matches_an_install():
    plugin = ROOT / json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"][0]["source"]
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == axctl.__version__
    assert (
        json.loads((plugin / "hooks/hooks.json").read_text())["hooks"].keys()
        == harness("claude").wiring.own_events.keys() | harness("copilot").wiring.own_events.keys()
    )
