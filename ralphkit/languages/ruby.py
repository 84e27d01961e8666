"""Describes Ruby and Bundler, with RSpec, Minitest and test-unit."""

import re

from ralphkit.languages.language import Language
from ralphkit.languages.preset import PRIVATE_FOLDER, Preset, SuggestedGate, Toolchain
from ralphkit.languages.survey import Survey
from ralphkit.languages.syntax.grammar import Grammar

_REPORTER = 'RUBYLIB="$RALPHKIT_REPORTERS" RUBYOPT=-rralphkit_reporter'
_TESTS = {
    "test": ("test/*_test.rb", "test/test_*.rb", "test/*/test_*.rb", "test/*_spec.rb"),
    "spec": ("spec/*_spec.rb",),
}
_LOAD_FILES = "-e 'ARGV.each { |file| require \"./#{file}\" }; ARGV.clear'"


def _toolchain(survey: Survey) -> Toolchain:
    chain, bundled = Toolchain(advice=["Declare each dependency in the Gemfile."]), ""
    if survey.find("Gemfile"):
        chain.setup = [f"bundle check || {{ bundle config set --local path {PRIVATE_FOLDER}/gems && bundle install; }}"]
        bundled = "bundle exec "
    for linter, settings in (("standardrb", ".standard.yml"), ("rubocop", ".rubocop.yml")):
        if not chain.gates and survey.enforces(rf"(bin/)?{linter}|rake.* {linter}", settings):
            chain.gates.append(SuggestedGate(bundled + linter, "lint"))
    if commands := _test_commands(survey, bundled):
        run, only = commands
        chain.gates.append(SuggestedGate(f"{_REPORTER} {run}", only=f"{_REPORTER} {only}"))
        chain.advice.append(f"Run the tests with `{run}`.")
    return chain


def _test_commands(survey: Survey, bundled: str) -> tuple[str, str] | None:
    """Return the command for all tests and the one for some files, or None if there are no tests."""
    if survey.find(*_TESTS["spec"]) and not survey.mentions("minitest", "spec/*helper.rb"):
        return f"{bundled}rspec", f"{bundled}rspec {{files}}"
    if not (folders := [folder for folder, patterns in _TESTS.items() if survey.find(*patterns)]):
        return None
    if survey.find("bin/rails"):
        return "bin/rails test", "bin/rails test {files}"
    if survey.mentions(r"TestTask|task\W+test\b", "Rakefile"):
        return f"{bundled}rake test", f"xargs -I% {bundled}rake test TEST=% <<< \"$(printf '%s\\n' {{files}})\""
    load = " ".join([f"{bundled}ruby -Ilib", *(f"-I{folder}" for folder in folders), _LOAD_FILES])
    everything = f"$(find {' '.join(folders)} -name '*_test.rb' -o -name 'test_*.rb' -o -name '*_spec.rb')"
    return f"{load} {everything}", f"{load} {{files}}"


def _reporting(command: str, _: Survey) -> SuggestedGate | None:
    return (
        SuggestedGate(f"{_REPORTER} {command}") if re.search(r"(^|[ /])(rspec|rake|rails|ruby)( |$)", command) else None
    )


_GRAMMAR = Grammar(
    name="ruby",
    functions=("method", "singleton_method"),
    blocks=("body_statement", "then", "else", "block_body"),
    branches=("if", "unless", "elsif", "if_modifier", "unless_modifier", "conditional"),
    operations=("binary", "operator_assignment"),
    calls=("call",),
    returns=("return",),
    numbers=("integer", "float"),
    dropped="nil",
    is_spared=lambda node: node.kind() == "call" and node.text().startswith("require"),
    crash=r"\b(NoMethod|Name|Type|Argument|Runtime|ZeroDivision|Key|Index)Error\b",
    assertion=r"(?i)\bexpected\b(?! \d+\))",
)

LANGUAGE = Language(
    preset=Preset(("Gemfile", "Rakefile"), _toolchain, ("bundle",), reporting=_reporting),
    source_endings=(".rb",),
    manifests=("Gemfile", "*.gemspec"),
    lock_files=("Gemfile.lock",),
    test_files=("*_spec.rb",),
    runner_files=(".rspec", "Rakefile", "spec_helper.rb", "rails_helper.rb", "**/spec/support/"),
    interpreters=("ruby",),
    launchers=("bundle",),
    linter_words=("rubocop", "standardrb"),
    toolchain_folders=(".rbenv", ".rvm", ".gem", ".local/share/gem"),
    toolchain_variables=("GEM_HOME",),
    registries=("rubygems.org", "index.rubygems.org"),
    installer_settings=(".gemrc", ".bundle/config"),
    grammars={".rb": _GRAMMAR},
)
