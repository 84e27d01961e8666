"""This package is a spreadsheet engine."""

from sheet.grid import Sheet
from sheet.tokens import FormulaError
from sheet.values import Error

__all__ = ["Error", "FormulaError", "Sheet"]
