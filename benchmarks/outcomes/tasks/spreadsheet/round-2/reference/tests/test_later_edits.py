import unittest

from sheet import Sheet


class LaterEditsTest(unittest.TestCase):
    def test_a_move_can_be_undone_and_redone(self):
        sheet = Sheet()
        sheet.set("A1", "1,000")
        sheet.set("C1", "=A1+B2+SUM(B2:B3)")
        sheet.move("A1", "B2")
        self.assertEqual((sheet.used(), sheet.input("C1")), (["C1", "B2"], "=B2+#REF!+SUM(B2:B3)"))
        self.assertIs(sheet.undo(), True)
        self.assertEqual(sheet.value("C1"), 1000)
        self.assertEqual([sheet.redo(), sheet.redo(), sheet.used()], [True, False, ["C1", "B2"]])

    def test_new_and_changed_functions(self):
        sheet = Sheet()
        sheet.set("A1", "Pear")
        sheet.set("B1", '=TEXTJOIN("-",TRUE,A1:A2,ROUND(2.5),COUNTIF(A1:A2,"p?a*"))')
        self.assertEqual(sheet.value("B1"), "Pear-2-1")
