"""What a command does, whatever stands around its task."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.checks.actions import of_call
from axctl.checks.engine import Check
from axctl.shell import commands
from axctl.shell.harmless import is_harmless_command
from axctl.shell.tokens import segments
from axctl.shell.tools import TOOLS, WRAPPERS


def runs(line):
    return of_call(line, None, "/shop", lambda path: ("/shop", "") if f"{path}/".startswith("/shop/") else None)


def is_occasion(pattern, line):
    return any(map(Check({"when": {"run": pattern}}).when, runs(line)))


def is_step(pattern, line):
    return any(map(Check({"when": "stop", "after": [{"run": pattern}]}).steps[0], runs(line)))


@pytest.mark.parametrize(
    ("line", "name", "kind", "step"),
    [
        ("mvn clean test", "mvn test", "test", "mvn test"),
        ("mvn -q -pl core clean install", "mvn install", "build", "mvn install"),
        ("./gradlew :app:test --tests Cart", "gradlew :app:test", "test", "./gradlew test"),
        ("./gradlew clean testDebugUnitTest", "gradlew testDebugUnitTest", "test", "./gradlew test*"),
        ("./gradlew compileTestKotlin", "gradlew compileTestKotlin", "build", "./gradlew compile*"),
        ("make -j 4 V=1 fmt lint", "make lint", "lint", "make lint"),
        ("make -j 4 V=1 fmt lint", "make lint", "lint", "make fmt lint"),
        ("./mvnw -q clean verify", "mvnw verify", "test", "mvn test"),
        ("./gradlew :app:build", "gradlew :app:build", "build", "./gradlew test"),
        ("mise run fmt ::: lint", "mise run lint", "lint", "mise run lint"),
        ("npx -y vitest@latest run", "npx vitest@latest", "test", "vitest run"),
        ("bash scripts/test.sh", "bash", "test", "./scripts/test.sh"),
        ("nix develop -c cargo test", "nix", "test", "cargo test"),
        ("npm t", "npm test", "test", "npm test"),
        ("make -j8", "make", "build", "make"),
        ("just fmt test", "just test", "test", "just test"),
        ("npm -w web test", "npm test", "test", "npm test"),
        ("npm run -w web lint", "npm run lint", "lint", "npm run lint"),
        ("pnpm -w test", "pnpm test", "test", "pnpm test"),
        ("yarn workspace web test", "yarn test", "test", "yarn test"),
        ("turbo run clean test --filter web", "turbo run test", "test", "turbo run test"),
        ("cargo +nightly test", "cargo test", "test", "cargo test"),
        ("uv run --group test pytest -x", "uv run pytest", "test", "pytest"),
        ("uv run -p 3.12 pytest -- tests", "uv run pytest", "test", "uv run pytest"),
        ("uv run --with x make -j 2 fmt lint", "uv run make", "lint", "make lint"),
        ("python3.12 -X dev -m pytest", "python3.12 -m pytest", "test", "pytest"),
        ("coverage run --source shop -m pytest", "coverage run pytest", "test", "pytest"),
        ("npx -p typescript tsc", "npx tsc", "typecheck", "tsc"),
        ("mise exec go@1.22 -- go vet ./...", "mise exec go@1.22", "lint", "go vet"),
        ("script/test", "test", "test", "script/test"),
        ("rtk pytest", "pytest", "test", "pytest"),
        ("rtk test bun run test", "bun run test", "test", "bun run test"),
        ("git ls-files | xargs -n 9 -P 2 ruff check", "ruff", "lint", "ruff check"),
        ("timeout 9 bash -c 'make lint'", "make lint", "lint", "make lint"),
        ("clang-format --dry-run a.c", "clang-format", "lint", "clang-format --dry-run"),
        ("go run honnef.co/go/tools/cmd/staticcheck@latest ./...", "go run", "lint", "staticcheck"),
        ("go run -mod=mod github.com/onsi/ginkgo/v2 -r", "go run", "test", "ginkgo"),
        ("nix-shell -p go --run 'cd api && go test ./...'", "nix-shell", "test", "go test"),
        ("sbt 'testOnly shop.CartSpec'", "sbt", "test", "sbt testOnly*"),
        ("sbt web/test", "sbt web/test", "test", "sbt web/test"),
        ("cargo llvm-cov -p shop", "cargo llvm-cov", "test", "cargo llvm-cov"),
        ("cargo miri test", "cargo miri test", "test", "cargo miri test"),
        ("xcodebuild -scheme Shop clean test", "xcodebuild test", "test", "xcodebuild test"),
        ("zig build test", "zig build test", "test", "zig build test"),
        ("dune runtest", "dune runtest", "test", "dune runtest"),
        ("ng test --watch=false", "ng test", "test", "ng test"),
        ("run-s clean lint", "run-s lint", "lint", "run-s lint"),
        ("rye run pytest", "rye run pytest", "test", "pytest"),
        ("volta run npm test", "volta run npm", "test", "npm test"),
        ("nyc -r text mocha", "nyc mocha", "test", "mocha"),
        ("node --run lint", "node", "lint", "node --run lint"),
        ("mix format --check-formatted", "mix format", "lint", "mix format"),
        ("docker compose exec -T app bin/rails test", "docker compose exec", "test", "rails test"),
    ],
)
def test_a_command_is_seen_as_its_task(line, name, kind, step):
    assert (commands.command_norm(line), commands.check_kind(line)) == (name, kind)
    assert is_step(step, line)


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ("make -n lint", "make lint"),
        ("make -kn lint", "make lint"),
        ("make -C lint clean", "make lint"),
        ("just --show lint", "just lint"),
        ("./gradlew clean -x test", "./gradlew test"),
        ("./gradlew test --dry-run", "./gradlew test"),
        ("uv run pytest --co -q", "pytest"),
        ("uv run pytest -h", "pytest"),
        ("uv run --group pytest python a.py", "pytest"),
        ("npm test -- --help", "npm test"),
        ("go test -list . ./...", "go test"),
        ("ruff --version", "ruff"),
        ("echo make lint", "make lint"),
        ("/bin/test -f a", "make test"),
        ("go run ./cmd/ruff", "ruff"),
        ("go run ../tools/pytest", "pytest"),
        ("cargo llvm-cov report", "cargo test"),
        ("xcodebuild -list", "xcodebuild"),
        ("nix-shell -p pytest", "pytest"),
        ("sbt 'runMain shop.Test'", "sbt test"),
    ],
)
def test_what_only_names_a_check_is_none(line, step):
    assert commands.check_kind(line) is None
    assert not is_step(step, line)


def test_a_build_that_skips_its_tests_is_no_test_run():
    assert not is_step("mvn test", "mvn install -DskipTests")
    assert not is_step("./gradlew test", "./gradlew build -x test")
    assert not is_occasion("mvn test", "./mvnw test")


@pytest.mark.parametrize(
    ("step", "line", "expected"),
    [
        ("mvn test", "mvn test -DskipTests", False),
        ("mvn test", "./mvnw test -Dmaven.test.skip=true", False),
        ("mvn test", "mvn test -DskipTests=false", True),
        ("mvn install", "mvn install -DskipTests", True),
        ("./gradlew test", "./gradlew test -x test", False),
        ("./gradlew test", "./gradlew test -x lint", True),
        ("cargo test", "rtk cargo test -p shop --no-run", False),
        ("cargo test --no-run", "cargo test -p shop --no-run", True),
        ("go test", "go test -c ./cart", False),
        ("go test", "go test -count=1 ./cart", True),
        ("pytest", "pytest -x pytest", True),
    ],
)
def test_a_task_that_is_named_and_skipped_is_not_done(step, line, expected):
    assert is_step(step, line) is expected


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("git commit", "git commit -h", False),
        ("git commit", "git commit --dry-run", False),
        ("git commit", "git commit -m --help", True),
        ("git commit", "git commit -am -h", True),
        ("git commit --no-verify", "git commit -nm a", True),
        ("git commit --no-verify", "git commit -m -n", False),
        ("git push --force", "git push -uf origin a", True),
        ("git push -f", "git push --force", True),
        ("git push -f", "git push --force-with-lease", False),
        ("git push --force", "git push -fn", False),
        ("git push ** main", "git --no-pager -c a=b push origin main", True),
        ("git add -A", "git add --all", True),
        ("gh pr create --draft", "gh pr create -d --fill", True),
        ("kubectl apply", "kubectl apply --dry-run=client -f a", False),
        ("kubectl apply", "kubectl -n shop apply --dry-run=none -f a", True),
        ("git push", "rtk git push", True),
        ("rtk bun", "rtk bun test", True),
        ("rtk bun", "bun test", False),
        ("git push", "op run -- git push", True),
        ("git push", "eval 'git push'", True),
        ("git push", "/usr/bin/env git push", True),
        ("git push", "man git push", False),
        ("gh pr merge", "echo 7 | xargs -I {} sh -c 'gh pr merge {}'", True),
        ("rm -rf", r"find . -name a -exec rm -rf {} \;", True),
        ("pytest", "uv run pytest", False),
        ("git push", 'D=/shop/web; cd "$D" && git push', True),
        ("git push", 'D=/shop; cd /; git -C "${D}" push', True),
        ("git push", 'cd "$REPO" && git push', True),
        ("git push", "for d in web api; do (cd $d; git push); done", True),
        ("git push", "D=/other; git -C $D push", False),
        ("git push", 'd=$(mktemp -d); cd "$d"; git push', False),
        ("make lint", "make -C ../other lint", False),
    ],
)
def test_an_occasion_is_what_really_runs(pattern, line, expected):
    assert is_occasion(pattern, line) == expected


@pytest.mark.parametrize(
    "line", ["make deploy test", "make deploy tsc", "sudo sh -c 'ls'", "sh -c 'ls' > a", "xargs cat", "pipx run pytest"]
)
def test_seeing_through_a_command_does_not_make_it_harmless(line):
    assert not is_harmless_command(line)


_WORDS = sorted(
    {*" ".join(TOOLS).split(), *WRAPPERS, *"-- -m -C -n -h -exec find python A=1 :a:test $D = - ''".split()}
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(_WORDS), min_size=1, max_size=6).filter(lambda words: words[0][0] != "-"))
def test_a_wrapper_changes_nothing_that_a_command_does(words):
    line = " ".join(words)
    assert commands.check_kind(f"timeout 5 {line}") == commands.check_kind(line)
    assert is_step("make test", f"timeout 5 {line}") == is_step("make test", line)
    assert all(commands.head(one)[:1] == commands.head(words)[:1] for one in commands.readings(words))


def test_a_monitor_runs_a_shell_line(home, repo):
    home.session(repo).user("Merge").tool("Monitor", {"command": "gh pr checks 7 && gh pr merge 7"}, "Monitor started")
    home.ingest()
    assert home.json("lessons", "replay", "--check", '{"when": {"run": "gh pr merge"}}')["breaches"] == 1


@given(st.lists(st.sampled_from("a -c sh if in case esac { ! = é ~ * && || | 2>&1".split()), max_size=8))
def test_a_line_with_no_quotes_reads_the_same_either_way(words):
    quick, full = ([(one.words, one.then) for one in segments(end.join(words))] for end in (" ", "\t"))
    assert quick == full
