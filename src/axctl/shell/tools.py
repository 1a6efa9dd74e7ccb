"""The one table of what command-line tools do with their words. Hooks load it, so it is plain data."""

# What a tool's first plain word is: nothing special, a subcommand, another command or script, or one of many tasks.
ARGUMENT, SUBCOMMAND, COMMAND, TASKS = range(4)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Tool:
    """A program, or one of its subcommands, which also has the options of its program."""

    __slots__ = ("checks", "directory", "dry", "excluding", "no_tests", "same", "takes", "valued")

    def __init__(
        self,
        takes: int,
        valued: str = "",
        *,
        directory: str = "",
        dry: str = "",
        same: str = "",
        checks: str = "",
        excluding: str = "",
        no_tests: str = "",
    ) -> None:
        self.takes = takes
        # The options that choose where it works, and all that take the next word as their value.
        self.directory = directory.split()
        self.valued = frozenset((*valued.split(), *self.directory))
        # The flags, or first operands, with which it only shows something or says what it would do.
        self.dry = dry.split()
        # Two spellings of one flag, as `-f=--force`.
        self.same = same.split()
        # The tasks that verify the work although their names do not say so, as `package=build`.
        self.checks = checks.split()
        # The options that name a task to leave out, and the flags with which it builds and runs no test.
        self.excluding, self.no_tests = excluding.split(), no_tests.split()


_UV = (
    "--project --with --with-editable --with-requirements --extra --no-extra --group --no-group --only-group "
    "--package --python -p --env-file --from --index --index-url --config-file --cache-dir --color"
)
_NPX = "-p --package -w --workspace"
_NPM = Tool(SUBCOMMAND, "-w --workspace --loglevel --registry --cache --userconfig", directory="--prefix -C")
_MAKE = Tool(
    TASKS,
    "-f --file --makefile -I -o -W -sC -sf",
    directory="-C --directory",
    dry="-n --just-print --recon -q --question -t --touch",
    checks="=build all=build",
)
_MAVEN = Tool(
    TASKS,
    "-pl --projects -f --file -P --activate-profiles -T --threads -s --settings -gs -rf --resume-from -D -l -t",
    checks="package=build install=build verify=test",
    no_tests="-DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec",
)
_GRADLE = Tool(
    TASKS,
    "-x --exclude-task --tests -b -c -g -I --init-script -P -D --console --warning-mode --max-workers --task",
    directory="-p --project-dir",
    dry="-m",
    excluding="-x --exclude-task",
)
_CONTAINERS = Tool(SUBCOMMAND, "-c --context -H --host --config -l --log-level -f")
_BAZEL = Tool(SUBCOMMAND, "--output_base --bazelrc")
_RUNS = Tool(COMMAND)

TOOLS = {
    "git": Tool(SUBCOMMAND, "-c --git-dir --namespace --config-env", directory="-C --work-tree"),
    "git add": Tool(ARGUMENT, dry="-n", same="-A=--all -f=--force -u=--update -p=--patch"),
    "git branch": Tool(ARGUMENT, same="-d=--delete -f=--force -m=--move"),
    "git checkout": Tool(ARGUMENT, same="-f=--force"),
    "git clean": Tool(ARGUMENT, "-e", dry="-n", same="-f=--force"),
    "git commit": Tool(
        ARGUMENT,
        "-m --message -F --file --author --trailer",
        dry="--short --porcelain",
        same="-n=--no-verify -s=--signoff -a=--all -S=--gpg-sign -m=--message",
    ),
    "git fetch": Tool(ARGUMENT, same="-p=--prune -f=--force"),
    "git mv": Tool(ARGUMENT, dry="-n"),
    "git pull": Tool(ARGUMENT, same="-r=--rebase"),
    "git push": Tool(ARGUMENT, "-o", dry="-n", same="-f=--force -u=--set-upstream -d=--delete"),
    "git rebase": Tool(ARGUMENT, same="-i=--interactive"),
    "git rm": Tool(ARGUMENT, dry="-n", same="-f=--force"),
    "git stash": Tool(ARGUMENT, "-m", dry="list show", same="-u=--include-untracked"),
    "git worktree": Tool(ARGUMENT, dry="list"),
    "git tag": Tool(ARGUMENT, "-m", dry="-l --list", same="-a=--annotate -s=--sign -d=--delete -f=--force"),
    "gh": Tool(SUBCOMMAND, "-R --repo"),
    "gh pr create": Tool(
        ARGUMENT,
        "-t --title -b --body",
        same="-d=--draft -f=--fill -B=--base -l=--label -a=--assignee -r=--reviewer -t=--title -b=--body "
        "-F=--body-file -R=--repo",
    ),
    "gh pr merge": Tool(ARGUMENT, "-t -b --body", same="-s=--squash -r=--rebase -m=--merge -d=--delete-branch"),
    "npm": _NPM,
    "npm install": Tool(ARGUMENT, same="-g=--global -D=--save-dev -E=--save-exact -f=--force"),
    "npm exec": Tool(COMMAND, _NPX),
    "npx": Tool(COMMAND, _NPX),
    "pnpm": Tool(SUBCOMMAND, "-F --filter --reporter --workspace-concurrency", directory="-C --dir"),
    "yarn": Tool(SUBCOMMAND, "workspace", directory="--cwd"),
    "yarn workspaces": Tool(SUBCOMMAND),
    "yarn workspaces foreach": Tool(TASKS, "--from --include --exclude"),
    "bun": Tool(SUBCOMMAND, "-F --filter -c --config --env-file", directory="--cwd"),
    "bunx": Tool(COMMAND, "-p --package"),
    "deno": Tool(SUBCOMMAND, "-c --config -f --filter", directory="--cwd"),
    "turbo": Tool(SUBCOMMAND, "-F --filter --concurrency --output-logs", directory="--cwd", dry="--dry"),
    "turbo run": Tool(TASKS),
    "nx": Tool(SUBCOMMAND, "-p --projects -c --configuration --base --head --exclude"),
    **dict.fromkeys(("nx run", "nx run-many", "nx affected"), Tool(TASKS)),
    "uv": Tool(SUBCOMMAND, _UV, directory="--directory"),
    "uv tool": Tool(SUBCOMMAND),
    "uvx": Tool(COMMAND, _UV),
    "poetry": Tool(SUBCOMMAND, "-P --project", directory="-C --directory"),
    "pdm": Tool(SUBCOMMAND, "--venv", directory="-p --project"),
    "hatch": Tool(SUBCOMMAND, "-e --env"),
    "conda": Tool(SUBCOMMAND, "-n --name -p --prefix", directory="--cwd"),
    "pixi": Tool(SUBCOMMAND, "-e --environment --manifest-path"),
    "pipx": Tool(SUBCOMMAND, "--spec --python"),
    "coverage": Tool(SUBCOMMAND, "--source --rcfile --include --omit --data-file"),
    "pytest": Tool(ARGUMENT, "-k -m", dry="--collect-only --co --fixtures --markers", same="-x=--exitfirst -q=--quiet"),
    "jest": Tool(ARGUMENT, "-t", dry="--listTests --showConfig", same="-u=--updateSnapshot"),
    "playwright": Tool(ARGUMENT, dry="--list"),
    "tsc": Tool(ARGUMENT, dry="--showConfig --init -v"),
    "eslint": Tool(ARGUMENT, dry="--print-config -v"),
    "cargo": Tool(
        SUBCOMMAND, "-Z --config --color --manifest-path", directory="-C", checks="llvm-cov=test tarpaulin=test"
    ),
    "cargo llvm-cov": Tool(SUBCOMMAND, "-p --package --output-path --output-dir -F --features --exclude"),
    **{f"cargo {plugin}": Tool(SUBCOMMAND) for plugin in ("miri", "hack", "make", "insta")},
    "cargo test": Tool(ARGUMENT, dry="--list", same="-p=--package --all=--workspace", no_tests="--no-run"),
    "go": Tool(SUBCOMMAND, directory="-C"),
    "go build": Tool(ARGUMENT, dry="-n"),
    "go test": Tool(ARGUMENT, "-run", dry="-n -list", no_tests="-c"),
    "make": _MAKE,
    "gmake": _MAKE,
    "just": Tool(TASKS, "-f --justfile --shell", directory="-d --working-directory", dry="-n --list -l --show -s"),
    "task": Tool(TASKS, "-t --taskfile -o --output", directory="-d --dir", dry="-n --dry --list -l --summary"),
    "rake": Tool(TASKS, "-f --rakefile -r -I", directory="-C", dry="-n -T --tasks -D"),
    "mise": Tool(SUBCOMMAND, "-E --env -j --jobs", directory="-C --cd"),
    "mise run": Tool(COMMAND, dry="-n"),
    "mvn": _MAVEN,
    "mvnw": _MAVEN,
    "gradle": _GRADLE,
    "gradlew": _GRADLE,
    "ant": Tool(TASKS, "-f -buildfile -lib"),
    **dict.fromkeys(("invoke", "inv"), Tool(TASKS, "-c --collection", dry="-l --list")),
    "xcodebuild": Tool(
        TASKS,
        "-scheme -destination -project -workspace -configuration -sdk -target -derivedDataPath -testPlan",
        dry="-list -showBuildSettings -showdestinations -version",
    ),
    **dict.fromkeys("sbt mill mage pants npm-run-all run-s run-p".split(), Tool(TASKS)),
    "zig build": Tool(TASKS),
    "dune": Tool(SUBCOMMAND, directory="--root", checks="runtest=test"),
    "rebar3": Tool(SUBCOMMAND, checks="eunit=test ct=test"),
    "terraform": Tool(SUBCOMMAND, checks="validate=lint"),
    "devcontainer": Tool(SUBCOMMAND, "--workspace-folder --config"),
    "poe": Tool(SUBCOMMAND, directory="-C --directory", dry="-d"),
    "devbox": Tool(SUBCOMMAND, "-c --config"),
    "mix do": Tool(TASKS),
    "bazel": _BAZEL,
    "bazelisk": _BAZEL,
    "ninja": Tool(ARGUMENT, directory="-C", dry="-n"),
    "ctest": Tool(ARGUMENT, dry="-N --show-only"),
    "dotnet": Tool(SUBCOMMAND, dry="--list-tests"),
    "composer": Tool(SUBCOMMAND, directory="-d --working-dir"),
    "swift": Tool(SUBCOMMAND, directory="--package-path"),
    "stack": Tool(SUBCOMMAND, "--resolver --stack-yaml"),
    "docker": _CONTAINERS,
    "podman": _CONTAINERS,
    "docker compose": Tool(COMMAND, "--file -p --project-name --profile --env-file --project-directory"),
    "kubectl": Tool(SUBCOMMAND, "-n --namespace --context --kubeconfig -f -c"),
    "helm": Tool(SUBCOMMAND, "-n --namespace --kube-context --kubeconfig"),
    "rm": Tool(ARGUMENT, same="-r=--recursive -R=-r -f=--force"),
    "rsync": Tool(ARGUMENT, dry="-n"),
    **dict.fromkeys("pip pip3 pipenv brew bundle mix flutter dart zig rails cabal".split(), Tool(SUBCOMMAND)),
    **dict.fromkeys("lein meson ng rush lerna moon rye forge anchor buf gleam crystal cross".split(), Tool(SUBCOMMAND)),
    **dict.fromkeys("asdf volta fnm lefthook".split(), Tool(SUBCOMMAND)),
    **{f"{tool} run": _RUNS for tool in "rye volta lerna moon lefthook".split()},
    **dict.fromkeys(("nyc", "c8"), Tool(COMMAND, "-r --reporter")),
    **{f"{tool} run": _RUNS for tool in "npm pnpm yarn bun uv poetry pipenv pdm hatch conda composer".split()},
    **{f"{tool} exec": _RUNS for tool in "pnpm yarn bundle mise asdf fnm devcontainer".split()},
    **dict.fromkeys(("pnpm dlx", "yarn dlx", "bun x", "deno task", "python -m", "python3 -m", "go tool"), _RUNS),
    **dict.fromkeys(("uv tool run", "pipx run", "pixi run", "coverage run", "devbox run", "cargo xtask"), _RUNS),
}
ALIASES = {"npm t": "test", "npm run-script": "run", "cargo t": "test", "cargo b": "build", "cargo c": "check"}
# Each of a build tool's tasks also does those before it, through its wrapper script or not.
LIFECYCLES = {
    "mvn": ("compile", "test", "package", "verify", "install"),
    "gradle": ("test", "check", "build"),
}

# Programs that run the rest of their words unchanged, each with the words of its own that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "sudo": "-u -g -p -D --user --group",
    "doas": "-u",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "gtimeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "xargs": "-n -I -J -L -P -s -d -E -a --max-args --max-procs --delimiter --arg-file",
    "watch": "-n --interval",
    "xvfb-run": "-s --server-args -n -f -e",
    "dotenv": "-e -f -c -v",
    **dict.fromkeys("nohup command builtin noglob setsid ionice caffeinate chronic unbuffer cross-env".split(), ""),
    # Proxies that shorten a command's output.
    **dict.fromkeys(("rtk", "tokf", "snip"), ""),
}
WRAPPERS = frozenset(_WRAPPERS)
# What a wrapper may have between its name and the command.
_VERBS = {"rtk": ("proxy", "err", "summary", "test"), "tokf": ("run", "err", "test", "summary"), "dotenv": ("run",)}


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def program_start(words: "list[str] | tuple[str, ...]") -> int:
    """The index of the program, after variable assignments and wrappers such as `timeout 30` or `xargs -n 1`."""
    if words and words[0] not in WRAPPERS and "=" not in words[0] and words[0][:1] != "/":
        return 0
    index, wrapper = 0, ""
    while index < len(words):
        word, following = words[index], "".join(words[index + 1 : index + 2])
        if (name := word.rpartition("/")[2] if word[:1] == "/" else word) in WRAPPERS:
            if name == "command" and following in ("-v", "-V"):
                break
            wrapper = name
        elif wrapper and word in _WRAPPERS[wrapper].split():
            index += 1
        elif not (is_assignment(word) or (wrapper and _is_the_wrappers_own(wrapper, word, following))):
            break
        index += 1
    return min(index, len(words))


def _is_the_wrappers_own(wrapper: str, word: str, following: str) -> bool:
    # `rtk lint src` is the proxy's own linter, and `rtk lint bun run lint` is not.
    is_verb = word in _VERBS.get(wrapper, ()) or (wrapper == "rtk" and word == "lint" and following in TOOLS)
    return word[:1] == "-" or word[:1].isdigit() or (is_verb and bool(following))
