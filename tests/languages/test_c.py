"""A compiler's error is known as one in every kind of C and C++ file."""

import pytest

from ralphkit.workspace.failure import FailureKind


@pytest.mark.parametrize("name", ["fee.c", "fee.cxx", "fee.hpp"])
def test_an_error_in_any_source_file_is_a_compile_error(name):
    output = f"src/{name}:3:7: error: 'total' was not declared in this scope"
    assert FailureKind.of(2, output, FailureKind.TEST) == FailureKind.COMPILE
