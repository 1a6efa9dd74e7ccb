"""The kinds of check, and the names of the programs and scripts that run each."""

from functools import lru_cache

PROGRAMS = {
    kind: frozenset(names.split())
    for kind, names in {
        "test": "pytest py.test unittest tox nox jest vitest mocha ava playwright cypress karma jasmine rspec phpunit "
        "pest ctest gotestsum ginkgo bats busted prove elm-test",
        "typecheck": "mypy pyright basedpyright pyrefly tsc vue-tsc svelte-check tsgo pyre ty phpstan psalm srb",
        "lint": "ruff flake8 pylint eslint biome oxlint stylelint golangci-lint staticcheck rubocop standardrb "
        "shellcheck swiftlint ktlint detekt hadolint actionlint yamllint markdownlint tflint phpcs clang-tidy "
        "pre-commit prek",
        "build": "cmake ninja xcodebuild javac rustc gcc g++ clang clang++ webpack msbuild",
    }.items()
}
# They rewrite files, unless a flag makes them only report.
FORMATTERS = frozenset(
    "fmt format gofmt gofumpt goimports prettier black isort rustfmt clang-format dprint shfmt pint stylua".split()
)
# The script names that stand for each kind, best first.
SCRIPT_NAMES = {
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "types", "tsc", "mypy"),
    "test": ("test", "tests", "test:unit"),
    "lint": ("lint", "clippy"),
    "schema": ("schema:check", "check:schema", "schema-check", "check-schema", "db:check", "migrate:check"),
    "build": ("build",),
}
# Words that give the kind of a longer name, such as `e2e:smoke`, or of a tool's subcommand.
_WORDS = {
    "test": {"test", "tests", "nextest", "spec", "e2e"},
    "typecheck": {"typecheck", "tsc", "mypy", "dialyzer", "pyright"},
    "lint": {"lint", "clippy", "vet", "check", "verify", "credo", "analyze", "checkstyle", "detekt", "ktlint"},
    "build": {"build", "compile", "assemble"},
}
_SEPARATORS = str.maketrans(":._#-", "     ")


@lru_cache(maxsize=1024)
def script_kind(name: str) -> str | None:
    """The kind of check that a script, task or subcommand of this name runs."""
    for kind, names in SCRIPT_NAMES.items():
        if name in names:
            return kind
    # `testDebugUnitTest` has four words.
    spaced = "".join(
        f" {one}" if one.isupper() and before.islower() else one for before, one in zip(f" {name}", name, strict=False)
    )
    parts = set((spaced if name[:1].isupper() else spaced.lower()).translate(_SEPARATORS).split())
    if name.rpartition(":")[2].startswith(("compile", "assemble")):
        return "build"  # `compileTestKotlin` runs no test.
    return next((kind for kind, words in _WORDS.items() if parts & words), None)
