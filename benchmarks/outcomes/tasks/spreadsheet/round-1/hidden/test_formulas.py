import pytest

VALUES = {
    "1+2*3-4/8": 6.5,
    "10-3-2": 5,
    "-2^2": -4,
    "2^3^2": 512,
    "2^-1": 0.5,
    "2^-1*4": 2,
    "4^50%": 2,
    "500%%": 0.05,
    "--+-3": -3,
    "2*-3": -6,
    "1+2&3": "33",
    '1&2="12"': True,
    "1<2=TRUE": True,
    '+"3"': 3,
    '" 50% "*A4+A5': 0.5,
    "A6+a$1": 17,
    "A3+1": "#VALUE!",
    "B4+1": "#VALUE!",
    "1/A5": "#DIV/0!",
    "0^-1": "#DIV/0!",
    "0^0": 1,
    "(-8)^(1/3)": "#NUM!",
    "(-2)^3": -8,
    "1e308*10": "#NUM!",
    "10^400": "#NUM!",
    '2/3&""': "0.666666666667",
    'A4&A5&"a""b"': 'TRUEa"b',
    "0.1+0.2=0.3": True,
    "0.1+0.2>0.3": False,
    "1.00000000001>1": True,
    "B1=B3": True,
    '"a"<"B"': True,
    '"_"<"A"': True,
    "A6=7": False,
    "TRUE<>1": True,
    '1e9<""': True,
    '"z"<FALSE': True,
    "FALSE<true": True,
    "A5=0": True,
    'A5=""': True,
    "A5>=FALSE": True,
    "A5=B5": True,
    '"x"+1/0': "#DIV/0!",
    "#n/a&#REF!": "#N/A",
    "1<B6": "#DIV/0!",
    "A5": 0,
    '(A5)&IF(TRUE,A5)&"x"': "x",
    "A1:A1": "#VALUE!",
    "ABS(A1:A2)": "#VALUE!",
    "SUM((C1:C2))": "#VALUE!",
    "SUM((A6))": 7,
    "total": "#NAME?",
    "A0+1": "#NAME?",
    "AAA1": "#NAME?",
    "nope(1/0)": "#NAME?",
    "A1(2)": "#NAME?",
    "sum (\tC2 : C1\n)": 3,
}
MALFORMED = ["", "1+", "(1", "1)", "1 2", '"a', "1e999", "A1:", "A1:5", "A1:B2:C3", "x:A1", "SUM(1,,2)", "SUM(1,)"]
MALFORMED += ["SUM()", "IF(1)", "ABS(1,2)", "#BAD!", "1< >2", "1!", "*2"]
CANONICAL = {
    "= sum( a1 : b2 , 1.50 )": "=SUM(A1:B2,1.50)",
    '=((1e3)) & "a  ""b"""': '=((1e3))&"a  ""b"""',
    "=SUM($C1:A$5)": "=SUM(A1:$C$5)",
    "=SUM(b$9:$a2)": "=SUM($A2:B$9)",
    "=SUM($A5:A1)": "=SUM($A1:A5)",
    "=nope(true, #n/a, total) + - 2 %": "=NOPE(TRUE,#N/A,TOTAL)+-2%",
}


@pytest.mark.parametrize("formula", VALUES)
def test_value(check, formula):
    check(formula, VALUES[formula])


@pytest.mark.parametrize("formula", MALFORMED)
def test_not_well_formed(api, make, formula):
    with pytest.raises(api.FormulaError):
        make(Z1=f"={formula}")


@pytest.mark.parametrize("typed", CANONICAL)
def test_canonical_form(make, typed):
    assert make(Z1=typed).input("Z1") == CANONICAL[typed]
