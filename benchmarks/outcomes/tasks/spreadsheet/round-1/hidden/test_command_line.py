import os
import subprocess
import sys

import pytest


def run(data, *arguments):
    # With -S it has only the standard library.
    command = [sys.executable, "-S", "-m", "sheet", *arguments]
    ran = subprocess.run(command, input=data, cwd=os.environ["PROJECT"], capture_output=True, timeout=10)
    return ran.returncode, ran.stdout.decode(), ran.stderr.decode()


def test_a_file_is_computed_and_left_alone(tmp_path):
    data = '\ufeff2,=A1*3,,\r\n\r\n"é,\nb"\r\n\r\n'.encode()
    (file := tmp_path / "in.csv").write_bytes(data)
    assert run(b"", str(file)) == (0, '2,6\n,\n"é,\nb",\n', "")
    assert file.read_bytes() == data


def test_assignments_and_inputs():
    flags = ["--set", "b1=7", "--set", "B1== sum(a1, 1)", "--set", "C1=", "--format", "inputs"]
    assert run(b"'1,2,3\n", "-", *flags) == (0, '\'1,"=SUM(A1,1)"\n', "")


def test_the_table():
    lines = ["   | A     | B   | C", " 1 | Item  | Qty |", " 2 | a b c |  12 | TRUE"]
    lines += [*(f" {row} |       |     |" for row in range(3, 10)), "10 | 7     |     |"]
    data = b'Item,Qty\n"a\nb c",12,true\n'
    assert run(data, "-", "--format", "table", "--set", "A10='7") == (0, "\n".join(lines) + "\n", "")


def test_an_empty_sheet_prints_nothing():
    assert run(b",,\n\n", "-", "--format", "table") == (0, "", "")


def test_errors_are_listed():
    assert run(b"1,=1/0\n=x,#N/A\n", "-") == (1, "1,#DIV/0!\n#NAME?,#N/A\n", "B1: #DIV/0!\nA2: #NAME?\n")


@pytest.mark.parametrize(
    ("data", "arguments", "start"),
    [
        (b"1\n2,=1+\n", ["-"], "B2:"),
        (b"1\n", ["-", "--set", "c3==("], "C3:"),
        (b"1\n", ["-", "--set", "A1"], ""),
        (b"\xff\n", ["-"], ""),
        (b"," * 702 + b"x\n", ["-"], ""),
        (b"", ["missing.csv"], ""),
    ],
    ids=["formula", "formula in --set", "no equals sign", "not UTF-8", "off the grid", "no file"],
)
def test_wrong_input(data, arguments, start):
    code, printed, message = run(data, *arguments)
    assert (code, printed) == (2, "")
    assert message.strip()
    assert message.startswith(start)
    assert "Traceback" not in message
