import pytest

VALUES = {
    "ROUND(2.5)": 2,
    "ROUND(3.5)": 4,
    "ROUND(-0.125,2)": -0.12,
    "ROUND(2.665,2)": 2.66,
    "ROUND(1250,-2)": 1200,
    '"1,000"+1': 1001,
    'VALUE("1,000,000%")': 10000,
    "SUM(1,000)": 1,
    'COUNTIF(C1:C6,"<1,000")': 6,
    'COUNTIF(B1:B7,"a*")': 2,
    'COUNTIF(B1:B7,"*")': 4,
    'COUNTIF(A1:B7,"?")': 1,
    'COUNTIF(B1:B7,"<>?ea?")': 6,
    'COUNTIF(B1:B7,"p.*")': 0,
    'COUNTIF(B1:B7,">=p*")': 1,
    'SUMIF(B1:B7,"=*PL?",C1:C7)': 5,
    'MATCH("a*",B1:B7)': "#N/A",
    'TEXTJOIN("-",TRUE,B1:B5,A4)': "Apple-pear-APPLE-TRUE",
    "TEXTJOIN(0,FALSE,A3:B5)": "pear0APPLE0TRUE000",
    'TEXTJOIN("",TRUE,B1:B7)': "#DIV/0!",
    'TEXTJOIN("","maybe",1)': "#VALUE!",
}


@pytest.mark.parametrize("formula", VALUES)
def test_value(check, formula):
    check(formula, VALUES[formula])


def test_digits_may_be_grouped(make):
    sheet = make(A1=" -12,345.6e1 ")
    assert (sheet.value("A1"), sheet.display("A1"), sheet.input("A1")) == (-123456, "-123456", " -12,345.6e1 ")


@pytest.mark.parametrize("text", ["1,00", "1234,567", ",100", "1,0000", "1.000,000"])
def test_other_commas_make_text(make, text):
    assert make(A1=text).value("A1") == text


@pytest.mark.parametrize(("pattern", "count"), [("a~*", 1), ("a~?", 0), ("a~~", 1), ("~b", 1), ("a?", 3), ("a~", 1)])
def test_a_tilde_in_a_pattern(make, pattern, count):
    sheet = make(A1="a*", A2="a~", A3="~b", A4="a\n", B1=f'=COUNTIF(A1:A4,"{pattern}")')
    assert sheet.value("B1") == count


def test_textjoin_needs_a_value(api, make):
    with pytest.raises(api.FormulaError):
        make(A1='=TEXTJOIN("",TRUE)')
