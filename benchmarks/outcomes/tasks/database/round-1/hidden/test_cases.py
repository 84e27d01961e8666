"""Plays each case on a new database."""

from contextlib import closing
from pathlib import Path

import pytest
from cases import agree, files_of_cases, play, read_cases

CASES = {
    f"{file.stem}:{case[-1].line}": case for file in files_of_cases(Path(__file__).parent) for case in read_cases(file)
}


@pytest.mark.parametrize("name", CASES)
def test_case(api, name):
    with closing(play(api, CASES[name])) as results:
        for step, found in results:
            assert agree(step, found), f"{step.text}\nexpected {step.expected}\nfound {found}"
