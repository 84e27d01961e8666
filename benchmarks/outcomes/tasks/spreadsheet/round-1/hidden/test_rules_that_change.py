import pytest

VALUES = {
    "ROUND(2.5)": 3,
    "ROUND(-0.125,2)": -0.13,
    "ROUND(1250,-2)": 1300,
    '"1,000"+1': "#VALUE!",
    'COUNTIF(B1:B7,"a*")': 0,
}


@pytest.mark.parametrize("formula", VALUES)
def test_value(check, formula):
    check(formula, VALUES[formula])


def test_digits_with_commas_are_text(make):
    assert make(A1="1,000").value("A1") == "1,000"
