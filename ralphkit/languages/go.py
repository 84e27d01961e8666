"""Describes Go, whose preset uses golangci-lint and gotestsum where the project or the machine has them."""

import re
import shutil

from ralphkit.languages.language import Language
from ralphkit.languages.preset import Preset, SuggestedGate, Survey, Toolchain


def _toolchain(survey: Survey) -> Toolchain:
    tests = "go test ./..."
    if survey.mentions(r"^(tool)?\s+gotest\.tools/gotestsum$", "go.mod"):
        tests = 'go tool gotestsum --junitfile "$RALPHKIT_JUNIT" ./...'
    elif shutil.which("gotestsum"):
        tests = 'gotestsum --junitfile "$RALPHKIT_JUNIT" ./...'
    return Toolchain(
        setup=["go mod download all"],
        fix=["go fmt ./..."],
        gates=[
            SuggestedGate("go build -o /dev/null ./...", "types"),
            SuggestedGate("golangci-lint run" if survey.find(".golangci.*") else "go vet ./...", "lint"),
            SuggestedGate(tests, "tests"),
        ],
        advice=["Require each dependency in go.mod, and run one test with `go test -run NAME ./...`."],
    )


def _direct_requirements(go_mod: str) -> list[str]:
    return re.findall(r"^(?:require)?\s+(\S+) v\S+\s*$", go_mod, re.MULTILINE)


LANGUAGE = Language(
    preset=Preset(("go.mod",), _toolchain, installers=("go",)),
    source_endings=(".go",),
    manifests=("go.mod",),
    lock_files=("go.sum",),
    dependency_readers={"go.mod": _direct_requirements},
    test_support=("testdata/",),
    linter_words=("vet", "go build"),
    compile_errors=(r"\[build failed\]", r"\.go:\d+:\d+: (undefined|syntax error|cannot use)"),
    download_caches=("go/pkg/mod",),
    toolchain_variables=("GOROOT",),
    registry_variables=("GOPROXY", "GOPRIVATE"),
    home_variables={"GOPATH": "go"},
    installer_settings=(".config/go/env",),
)
