"""Describes the conventions and tools that many languages share, and the languages that have no file here."""

from ralphkit.languages.language import Language
from ralphkit.system.shell_syntax import SHELLS

_OTHER_ENDINGS = ".clj .cs .dart .el .erl .ex .exs .fs .hs .jl .lua .m .ml .nim .pl .r .sh .sql .swift .tf .zig"

LANGUAGE = Language(
    source_endings=tuple(_OTHER_ENDINGS.split()),
    manifests=(".gitmodules",),
    caches=(".DS_Store",),
    build_scripts=("*.config.*", ".*"),
    vendored=("vendor/", "third_party/", ".*"),
    page_endings=(".html", ".htm", ".jinja", ".jinja2", ".j2", ".erb", ".ejs", ".hbs", ".twig", ".tmpl", ".astro"),
    never_tested=("/doc/", "/docs/", "/examples/", "/benches/", "/benchmark/", "/benchmarks/", "*.d.ts"),
    test_files=("test_*.*", "*_test.*", "*.test.*", "*.spec.*"),
    test_support=("test/", "tests/", "*.snap"),
    runner_files=(
        *("Makefile", "makefile", "GNUmakefile", "justfile"),
        *("run[_-]tests.*", "runtests.*", "*test*.sh", "ci.sh", "check.sh", "verify.sh", "gate.sh"),
    ),
    hook_files=(".pre-commit-config.yaml", "lefthook.*", ".lefthook.*"),
    interpreters=(*SHELLS, "source", r"\.", "perl", "bats"),
    launchers=("env", r"\w+=.*", "exec", "time", "timeout", r"\d+s?", "run"),
    test_runners=("make",),
    task_runners={"make": "Makefile", "just": "justfile"},
    test_words=("test", "spec", "junit"),
    linter_words=(r"\w*lint\w*", "types?", "typecheck", "fmt", "format", "shellcheck"),
    toolchain_folders=(".asdf", ".tool-versions", ".local/share/mise", ".config/mise"),
    toolchain_variables=("ASDF_DATA_DIR", "MISE_DATA_DIR"),
)
