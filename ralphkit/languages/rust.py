"""Rust: cargo has every tool."""

from ralphkit.languages.preset import AUTOMATION, Survey, Toolchain
from ralphkit.project.settings.keys import Gate


def toolchain(survey: Survey) -> Toolchain:
    strictness = " -- -D warnings" if survey.mentions(r"clippy.*(-D ?|--deny[ =])warnings", *AUTOMATION) else ""
    return Toolchain(
        setup=["cargo fetch"],
        fix=["cargo fmt --all"],
        gates=[
            Gate("cargo check -q --workspace --all-targets", "types"),
            Gate(f"cargo clippy -q --workspace --all-targets{strictness}", "lint"),
            _tests(survey),
        ],
        advice=["Declare each dependency in Cargo.toml, and run one test with `cargo test NAME`."],
    )


def _tests(survey: Survey) -> Gate:
    for name in survey.data(".config/nextest.toml", "profile"):
        if report := survey.data(".config/nextest.toml", "profile", name, "junit").get("path"):
            return Gate(
                f"cargo nextest run --workspace --profile {name}", "tests", junit=f"target/nextest/{name}/{report}"
            )
    return Gate("cargo test -q --workspace", "tests")
