import os
import subprocess
import sys

from support.skills import install


def test_bash_completes_commands_flags_and_skills(home):
    install(home.path / ".claude/skills", "deploy")
    home.ingest()
    lines = ("ax ski", "ax skills taste --inc", "ax skills stats de")
    ask = 'COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); COMPREPLY=(); _ax_completion ax; echo "$COMPREPLY"'
    script = "\n".join([home.ax("completion", "bash"), *map(ask.format, lines)])
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.stdout.split() == ["skills", "--include-tools", "deploy"]
