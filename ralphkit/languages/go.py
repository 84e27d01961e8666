"""Go: its own tools, and golangci-lint and gotestsum where they are in use."""

import shutil

from ralphkit.languages.preset import Survey, Toolchain
from ralphkit.project.settings.keys import Gate


def toolchain(survey: Survey) -> Toolchain:
    tests = "go test ./..."
    if survey.mentions(r"^(tool)?\s+gotest\.tools/gotestsum$", "go.mod"):
        tests = 'go tool gotestsum --junitfile "$RALPHKIT_JUNIT" ./...'
    elif shutil.which("gotestsum"):
        tests = 'gotestsum --junitfile "$RALPHKIT_JUNIT" ./...'
    return Toolchain(
        setup=["go mod download all"],
        fix=["go fmt ./..."],
        gates=[
            Gate("go build -o /dev/null ./...", "types"),
            Gate("golangci-lint run" if survey.find(".golangci.*") else "go vet ./...", "lint"),
            Gate(tests, "tests"),
        ],
        advice=["Require each dependency in go.mod, and run one test with `go test -run NAME ./...`."],
    )
