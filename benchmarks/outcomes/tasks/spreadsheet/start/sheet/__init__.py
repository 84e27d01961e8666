"""This package is a spreadsheet engine."""
