"""Describes Ruby and Bundler."""

from ralphkit.languages.language import Language

LANGUAGE = Language(
    source_endings=(".rb",),
    manifests=("Gemfile",),
    lock_files=("Gemfile.lock",),
    test_files=("*_spec.rb",),
    runner_files=(".rspec",),
    interpreters=("ruby",),
    installer_settings=(".gemrc", ".bundle/config"),
)
