import math
import sys

import pytest


@pytest.mark.parametrize(
    ("typed", "value", "shown"),
    [
        ("12", 12.0, "12"),
        (" -1.50e1 ", -15.0, "-15"),
        ("+.5", 0.5, "0.5"),
        ("5.", 5.0, "5"),
        ("25%", 0.25, "0.25"),
        ("1234567890123", 1234567890123.0, "1.23456789012E+12"),
        ("0.00001", 1e-5, "1E-05"),
        (" tRue ", True, "TRUE"),
        ("false", False, "FALSE"),
        ("'12", "12", "12"),
        ("'=1", "=1", "=1"),
        ("''a", "'a", "'a"),
        ("'", "", ""),
    ],
)
def test_what_is_typed_has_its_value_and_is_given_back(make, typed, value, shown):
    sheet = make(A1=typed)
    assert (type(sheet.value("A1")), sheet.value("A1")) == (type(value), value)
    assert (sheet.display("A1"), sheet.input("A1"), sheet.used()) == (shown, typed, ["A1"])


@pytest.mark.parametrize("text", ["1_000", "0x10", "inf", "nan", "- 1", "1e", "1e999", "#N/A", " =1", " ", "٣", "5 %"])
def test_anything_else_is_text(make, text):
    assert make(A1=text).value("A1") == text


@pytest.mark.parametrize("typed", ["-0", "=-0", "=0*-1", "=ROUND(-0.2)"])
def test_zero_is_never_negative(make, typed):
    sheet = make(A1=typed)
    assert (math.copysign(1, sheet.value("A1")), sheet.display("A1")) == (1, "0")


def test_the_empty_string_empties_a_cell(make):
    sheet = make(A1="1")
    sheet.set("a1", "")
    assert (sheet.value("A1"), sheet.display("A1"), sheet.input("A1"), sheet.used()) == (None, "", "", [])


def test_used_goes_row_by_row(make):
    assert make(zz9999="1", A10="1", aa2="1", B2="1", Z2="1").used() == ["B2", "Z2", "AA2", "A10", "ZZ9999"]


@pytest.mark.parametrize("address", ["A0", "A01", "AAA1", "A10000", "$A$1", " A1", "A1\n", "", "A1:A2"])
def test_a_bad_address_is_refused(make, address):
    sheet = make()
    for method in (sheet.value, sheet.display, sheet.input, lambda address: sheet.set(address, "1")):
        with pytest.raises(ValueError):
            method(address)


def test_errors_are_values(api, make):
    sheet = make(A1="=1/0")
    assert sheet.value("A1") == api.Error("#DIV/0!") != api.Error("#N/A")
    assert str(sheet.value("A1")) == sheet.display("A1") == "#DIV/0!"


def test_a_refused_formula_leaves_the_cell(api, make):
    sheet = make(A1="5")
    with pytest.raises(api.FormulaError):
        sheet.set("A1", "=1+")
    assert issubclass(api.FormulaError, ValueError)
    assert sheet.value("A1") == 5


def test_values_follow_changes_and_sheets_share_nothing(make):
    sheet, other = make(A1="1", B1="=SUM(A1:A3)", C1="=B1*2"), make(C1="=B1")
    assert sheet.value("C1") == 2
    sheet.set("A3", "4")
    assert (sheet.value("C1"), other.value("C1")) == (10, 0)


def test_a_long_chain(make):
    limit = sys.getrecursionlimit()
    sheet = make(A1="1", **{f"A{row}": f"=A{row - 1}+1" for row in range(2, 5001)})
    assert (sheet.value("A5000"), sys.getrecursionlimit()) == (5000, limit)


def test_a_formula_is_computed_once(make):
    sheet = make(A1="1", **{f"A{row}": f"=A{row - 1}+A{row - 1}" for row in range(2, 201)})
    assert sheet.value("A200") == 2.0**199


@pytest.mark.parametrize("formula", ["=A1", "=IF(TRUE,1,A1)", "=IFERROR(A1,0)", "=COUNT(A1:B2)", "=NOPE(A1)"])
def test_a_cell_that_mentions_itself(make, formula):
    assert make(A1=formula).display("A1") == "#CYCLE!"


@pytest.mark.parametrize("order", ["ABCDE", "EDCBA", "CEADB"])
def test_only_cells_on_a_cycle_must_have_its_error(make, order):
    sheet = make(A1="=B1+C1", B1="=A1", C1="=IFERROR(B1,1)", D1="=IFERROR(A1,7)", E1="=A1+1")
    shown = {column: sheet.display(f"{column}1") for column in order}
    assert shown == {**dict.fromkeys("ABCE", "#CYCLE!"), "D": "7"}


def test_a_cell_between_two_cycles_is_on_neither(make):
    sheet = make(A1="=A1+B1", B1="=ISERROR(C1)", C1="=C1")
    assert [sheet.display(each) for each in ("A1", "B1", "C1")] == ["#CYCLE!", "TRUE", "#CYCLE!"]


def test_a_broken_cycle_recovers(make):
    sheet = make(A1="=B1+1", B1="=A1")
    assert sheet.display("A1") == "#CYCLE!"
    sheet.set("B1", "2")
    assert sheet.value("A1") == 3
