import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ralphkit.system.shell_syntax import commands_in, is_one_command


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


def test_arguments_can_be_appended_only_to_a_single_command():
    scripts = ["jest -t 'a|b'", "A=1 jest", "tsc && jest", "jest | tee log", "jest # all", ""]
    assert list(map(is_one_command, scripts)) == [True, True, False, False, False, False]
