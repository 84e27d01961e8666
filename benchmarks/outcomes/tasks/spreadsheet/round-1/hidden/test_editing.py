import pytest


def inputs(sheet):
    return {address: sheet.input(address) for address in sheet.used()}


def test_clear_rewrites_nothing(make):
    sheet = make(A1="1", B2="2", C3="=A1+B2")
    assert sheet.value("C3") == 3
    sheet.clear("b1:A2")
    assert (inputs(sheet), sheet.value("C3")) == ({"C3": "=A1+B2"}, 0)


@pytest.mark.parametrize(
    ("formula", "target", "expected"),
    [
        ("=A1+$A1+A$1+$A$1", "F7", "=B3+$A3+B$1+$A$1"),
        ('=Z1&"A1"&AAA1&A1(1)', "F5", '=AA1&"A1"&AAA1&A1(1)'),
        ("=A1+B2", "E4", "=#REF!+B1"),
        ("=SUM(A1:B2)+ZZ3", "D5", "=SUM(#REF!)+ZY3"),
        ("=A9999+$A$9999", "E6", "=#REF!+$A$9999"),
        ("=SUM(A1:A$2)", "E9", "=SUM(A$2:A5)"),
    ],
)
def test_a_copied_formula(make, formula, target, expected):
    sheet = make(E5=formula)
    sheet.copy("E5", target)
    assert inputs(sheet) == {"E5": formula, target: expected}


def test_a_copy_may_overlap_and_takes_empty_cells_along(make):
    sheet = make(A1="'1", A2="=A1", A4="gone")
    sheet.copy("A3:A1", "A2")
    assert inputs(sheet) == {"A1": "'1", "A2": "'1", "A3": "=A2"}


def test_fill_from_inside_the_area(make):
    sheet = make(B2="=A1+$A2")
    sheet.fill("B2", "B1:C2")
    assert inputs(sheet) == {"B1": "=#REF!+$A1", "C1": "=#REF!+$A1", "B2": "=A1+$A2", "C2": "=B1+$A2"}


@pytest.mark.parametrize(
    ("method", "arguments", "formula", "expected"),
    [
        ("insert_rows", (3, 2), "=B2+B3+$B$4", "=B2+B5+$B$6"),
        ("insert_rows", (3,), "=SUM(B2:B3,B3:B4,B1:B2)", "=SUM(B2:B4,B4:B5,B1:B2)"),
        ("insert_rows", (3,), "=B9999+SUM(B2:B9999,B9999:C9999)", "=#REF!+SUM(B2:B9999,#REF!)"),
        ("insert_columns", ("c", 25), '=SUM(B2:$C3)&"C3"', '=SUM(B2:$AB3)&"C3"'),
        ("insert_columns", ("B",), "=ZZ2+SUM(ZX2:ZZ2)", "=#REF!+SUM(ZY2:ZZ2)"),
        ("delete_rows", (2, 2), "=B1+B2+$B$4", "=B1+#REF!+$B$2"),
        ("delete_rows", (2, 2), "=SUM(B1:B5,B3:C6,B1:B2)", "=SUM(B1:B3,B2:C4,B1:B1)"),
        ("delete_rows", (2, 2), "=SUM(B2:B3)", "=SUM(#REF!)"),
        ("delete_rows", (9999,), "=SUM(B$2:B$9999)", "=SUM(B$2:B$9998)"),
        ("delete_columns", ("c",), "=SUM($C2:E2,C1:C9)+AA1", "=SUM($C2:D2,#REF!)+Z1"),
    ],
)
def test_references_follow(make, method, arguments, formula, expected):
    sheet = make(A1=formula)
    getattr(sheet, method)(*arguments)
    assert inputs(sheet) == {"A1": expected}


def test_cells_move_and_values_follow(make):
    sheet = make(A1="1", A2="2", A3="4", B4="=SUM(A1:A3)", C4="=A2")
    assert sheet.value("B4") == 7
    sheet.delete_rows(2)
    sheet.insert_columns("B")
    assert inputs(sheet) == {"A1": "1", "A2": "4", "C3": "=SUM(A1:A2)", "D3": "=#REF!"}
    assert (sheet.value("C3"), sheet.display("D3")) == (5, "#REF!")


@pytest.mark.parametrize(
    "call",
    [
        ("clear", "A1:"),
        ("clear", "A1:B2:C3"),
        ("copy", "A1:B2", "ZZ1"),
        ("copy", "A1", "B1:B2"),
        ("fill", "A1:A2", "B1"),
        ("insert_rows", 1),
        ("insert_rows", 0),
        ("insert_columns", "A", 0),
        ("insert_columns", "AAA"),
        ("delete_rows", 9999, 2),
        ("delete_rows", 1, -1),
        ("delete_columns", "ZY", 3),
    ],
    ids=str,
)
def test_a_refused_call_changes_nothing(make, call):
    sheet = make(A1="=B2", B2="1", A9999="end")
    with pytest.raises(ValueError):
        getattr(sheet, call[0])(*call[1:])
    assert inputs(sheet) == {"A1": "=B2", "B2": "1", "A9999": "end"}
