import pytest


def inputs(sheet):
    return {address: sheet.input(address) for address in sheet.used()}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("=A1+$B$2+C3", "=D4+$E$5+C3"),
        ("=D4+E$5", "=#REF!+#REF!"),
        ("=SUM(A1:$B2,A1:A3,D4:E5)", "=SUM(D4:$E5,A1:A3,D4:E5)"),
    ],
)
def test_references_to_moved_cells(make, formula, expected):
    sheet = make(Z9=formula)
    sheet.move("B2:A1", "D4")
    assert inputs(sheet) == {"Z9": expected}


def test_a_moved_formula_keeps_its_other_references(make):
    sheet = make(A1="2", A2="=A1*C1", C1="5", B3="gone")
    sheet.move("A1:A3", "B1")
    assert (inputs(sheet), sheet.value("B2")) == ({"B1": "2", "C1": "5", "B2": "=B1*C1"}, 10)


def test_a_move_may_overlap(make):
    sheet = make(A1="1", A2="2", A3="3", B1="=A1&A2&A3")
    sheet.move("A1:A2", "A2")
    assert inputs(sheet) == {"B1": "=A2&A3&#REF!", "A2": "1", "A3": "2"}


def test_a_move_off_the_grid_changes_nothing(make):
    sheet = make(A1="1")
    with pytest.raises(ValueError):
        sheet.move("A1:A2", "A9999")
    assert inputs(sheet) == {"A1": "1"}


@pytest.mark.parametrize(
    "call",
    [
        ("set", "A1", "9"),
        ("clear", "A1:B2"),
        ("copy", "A1:A2", "B1"),
        ("fill", "B2", "C1:C3"),
        ("move", "A1", "A2"),
        ("insert_rows", 2),
        ("insert_columns", "A"),
        ("delete_rows", 1),
        ("delete_columns", "A"),
    ],
    ids=str,
)
def test_each_call_is_one_step(make, call):
    sheet = make(A1="1", A2="'2", B2="=A1+A2")
    before = inputs(sheet)
    getattr(sheet, call[0])(*call[1:])
    after = inputs(sheet)
    assert after != before
    assert (sheet.undo(), inputs(sheet), sheet.value("B2")) == (True, before, 3)
    assert (sheet.redo(), inputs(sheet), sheet.redo()) == (True, after, False)


def test_undo_goes_back_to_the_start(make):
    sheet = make(A1="1", A2="2")
    assert ([sheet.undo() for _ in range(3)], sheet.used()) == ([True, True, False], [])


def test_a_change_drops_what_could_be_redone(make):
    sheet = make(A1="1", A2="2")
    sheet.undo()
    sheet.set("A3", "3")
    assert (sheet.redo(), sheet.used()) == (False, ["A1", "A3"])


def test_a_call_that_changes_nothing_is_no_step(api, make):
    sheet = make(A1="=B1", A2="2")
    sheet.undo()
    sheet.set("A1", "= b1")
    sheet.clear("C1:C9")
    sheet.insert_rows(50)
    with pytest.raises(api.FormulaError):
        sheet.set("A1", "=(")
    assert (sheet.redo(), sheet.used()) == (True, ["A1", "A2"])
    assert [sheet.undo() for _ in range(3)] == [True, True, False]
