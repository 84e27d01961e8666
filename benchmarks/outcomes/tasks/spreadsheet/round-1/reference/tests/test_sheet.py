import unittest

from sheet import Sheet


class SheetTest(unittest.TestCase):
    def setUp(self):
        self.sheet = Sheet()
        for address, text in {"A1": "2", "A2": " 50% ", "A3": "Pear", "A4": "true", "B1": "=a1 * $A$2"}.items():
            self.sheet.set(address, text)

    def test_formulas_have_their_values(self):
        expected = {
            "-A1^2+10/4-1": "-2.5",
            "SUM(A1:B4)&A3&A4&A9": "3.5PearTRUE",
            'IF(A3="pear",ROUND(2/3,2),0)': "0.67",
            'MID(A3,2,2)&RIGHT(A3)&FIND("a",A3)&SUBSTITUTE("aXa","a","b",2)': "ear3aXb",
            'COUNTIF(A1:A9,">1")&SUMIF(A1:A4,2,B1:B4)&COUNT(A1:A4,"3")&COUNTA(A1:A9)': "1134",
            'VLOOKUP(2,A1:B4,2)&MATCH("pear",A1:A4)&CHOOSE(2,"x","y")': "13y",
            "1/0": "#DIV/0!",
            "C1": "#CYCLE!",
        }
        for formula, shown in expected.items():
            self.sheet.set("C1", f"={formula}")
            self.assertEqual(self.sheet.display("C1"), shown, formula)

    def test_references_follow_copies_insertions_and_deletions(self):
        self.sheet.copy("B1", "C3")
        self.assertEqual(self.sheet.input("C3"), "=B3*$A$2")
        self.sheet.insert_rows(2, 2)
        self.sheet.delete_columns("B")
        self.assertEqual(self.sheet.input("B5"), "=#REF!*$A$4")
        self.assertEqual(self.sheet.used(), ["A1", "A4", "A5", "B5", "A6"])
