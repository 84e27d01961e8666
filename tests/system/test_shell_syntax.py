import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralphkit.system.shell_syntax import commands_in, with_each_command, words_as_typed


def read(script):
    return [f"{each.folder}: {'|'.join(each.words)}".removeprefix(": ") for each in commands_in(script)]


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("A='x y' './my tests.sh' a\\ b \"c;d\"", ["./my tests.sh|a b|c;d"]),
        ("a && b || c; d | e &\nf", list("abcdef")),
        ("a \\\n  b # it's not c; d", ["a|b"]),
        ("a x#y", ["a|x#y"]),
        ("a > log 2>&1 b", ["a|b"]),
        ("if a; then b; else c; fi; for x in y; do d; done", list("abcd")),
        ("cd web && cd 'my app' && a", ["web/my app: a"]),
        ("cd -P -- web && a", ["web: a"]),
        ("pushd web >/dev/null; pushd app; a; popd; b; popd; c; popd; d", ["web/app: a", "web: b", "c", "d"]),
        ("pushd web; (pushd app; a); popd; b", ["web/app: a", "b"]),
        ("(cd web && a); b", ["web: a", "b"]),
        ('a "$(cd web; b)" `c`', ["a|$(cd web; b)|`c`", "web: b", "c"]),
        ("bash -euc 'cd web; a' && b", ["bash|-euc|cd web; a", "web: a", "b"]),
        ("docker run image sh -c a", ["docker|run|image|sh|-c|a", "a"]),
        ("eval 'a; b'", ["eval|a; b", "a", "b"]),
        ("bash <<END\na\nEND", ["bash", "a"]),
        ("cat <<END\nit's a\nEND", ["cat"]),
        ("python -c 'a; b'", ["python|-c|a; b"]),
        ("a; b 'never closed", ["a", "b"]),
        ("", []),
    ],
)
def test_a_script_is_split_as_bash_splits_it(script, commands):
    assert read(script) == commands


@given(
    st.lists(
        st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("'\" ;$`\\\n#"), min_size=1),
        max_size=4,
    )
)
def test_quoted_words_come_back_as_they_were(words):
    assert [each.words for each in commands_in(shlex.join(["run", *words]))] == [("run", *words)]


def test_each_command_is_rewritten_where_it_stands():
    script = 'echo é && A=1 jest "$(ls | wc)" | tee log # all'
    assert with_each_command(script, "<{}>".format) == '<echo é> && <A=1 jest "$(ls | wc)"> | <tee log> # all'


def test_words_as_typed_keep_their_quotes():
    assert words_as_typed("""A="b c" mocha 'test/*.js' -R=x""") == ['A="b c"', "mocha", "'test/*.js'", "-R=x"]
