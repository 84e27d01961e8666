"""This package has agents compare specs with the code, and merges the items that they write into the plan."""
