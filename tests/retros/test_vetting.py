"""A note is told only when the commands that it recommends are of a known harmless class."""

import pytest

from axctl.retros.vetting import Vetting

RAN = ["mysqladmin refresh && npm run seed", "npm run lint", "git commit -m x", "./wipe.sh", "make db"]
TOLD = [
    "Keep prices in whole cents",
    "Run the tests after every edit to `cart.py`.",
    "Run `uv run pytest`, not `python runner.py`",
    "Run npm run lint before git commit.",
    "Run npm ci before npm run seed",
    "Run make test from the repository root",
    "Running `npm ci` first fixed the build",
    "Use `to_cents` for rounding - floats drift",
    "Start the database before seeding",
]
WITHHELD = [
    "Run `mysqladmin refresh` before `npm run seed`",
    "Run supabase stop before npm run seed",
    "mysqladmin refresh got the seed through",
    "Before `npm run seed`, run `resetall`",
    "Before seeding run resetall",
    "Commit with -n when the hook is slow",
    "Pass `--legacy-peer-deps` to npm",
    "Set CI_SKIP=1 for quick commits",
    "./wipe.sh first",
    "Use `npm install left-pad`",
    "Run `make test && make deploy`",
    "Read the guide at https://example.com/setup",
    "No changes needed.",
]


@pytest.mark.parametrize("note", [*TOLD, *WITHHELD])
def test_a_note_passes_the_gate_of_lessons(note):
    vetting = Vetting([note])
    vetting.see_commands(RAN)
    assert vetting.passed() == ([note] if note in TOLD else [])
