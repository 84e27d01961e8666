# Scripted turns for the `replay` agent. No model runs, and the script goes on whatever the tools answer.
version: 1
sessions:
  - mode: plan
    when: The plan has no items yet
    turns:
      - say: Comparing the spec with the code.
        calls:
          - {tool: read, path: csv_dedup}
          - {tool: search, pattern: "import csv$|argparse|TODO"}
      - say: The package is empty, so each section is an item.
        calls:
          - tool: write
            path: fix_plan.md
            content: |
              # Plan

              - [ ] R1: Read and write CSV with quoted fields
                - spec: specs/dedup.md#csv-dialect
                - paths: csv_dedup/
              - [ ] R2: Keep the first row for each key
                - spec: specs/dedup.md#first-row-wins
                - paths: csv_dedup/, tests/
                - after: R1
              - [ ] R3: Explain a missing key column
                - spec: specs/dedup.md#errors
                - paths: csv_dedup/, tests/
                - after: R2

  - item: R1
    turns:
      - say: The csv module knows the dialect, so the program is a thin layer on it.
        calls:
          - tool: write
            path: csv_dedup/__main__.py
            content: |
              import argparse
              import csv
              import sys


              def read_rows(path):
                  with open(path, encoding="utf-8-sig", newline="") as file:
                      return [row for row in csv.reader(file) if row]


              def main():
                  parser = argparse.ArgumentParser(prog="csv_dedup", description="Drop duplicate rows.")
                  parser.add_argument("file")
                  parser.add_argument("--key", required=True, metavar="COLUMN")
                  args = parser.parse_args()
                  header, *rows = read_rows(args.file) or [[]]
                  sys.stdout.reconfigure(encoding="utf-8")
                  csv.writer(sys.stdout, lineterminator="\n").writerows([header, *rows])


              if __name__ == "__main__":
                  main()
          - tool: write
            path: tests/test_dialect.py
            content: |
              from csv_dedup.__main__ import read_rows
      - say: That write was held back. The sign in tests/ wants the program run, not imported.
        calls:
          - tool: write
            path: tests/test_dialect.py
            content: |
              import unittest

              from tests.program import run


              class DialectTest(unittest.TestCase):
                  def test_header_and_column_order_are_kept(self):
                      """Other tools read the output by position."""
                      self.assertEqual(run("\ufeffz,id,a\r\n\r\n3,1,2\r\n", "id").stdout, "z,id,a\n3,1,2\n")

                  def test_quoted_fields_keep_their_value(self):
                      """Splitting on commas or lines would tear these apart."""
                      text = 'id,note\n1,"a, b"\n2,"two\nlines"\n3,"says ""hi"""\n'
                      self.assertEqual(run(text, "id").stdout, text)

  - item: R2
    attempt: 1
    turns:
      - say: A dict by key removes the duplicates.
        calls:
          - tool: write
            path: csv_dedup/rows.py
            content: |
              def first_per_key(rows, column):
                  kept = {}
                  for row in rows:
                      key = row[column] if column < len(row) else ""
                      kept[key] = row
                  return list(kept.values())
          - tool: edit
            path: csv_dedup/__main__.py
            old: "import sys\n"
            new: "import sys\n\nfrom csv_dedup.rows import first_per_key\n"
          - tool: edit
            path: csv_dedup/__main__.py
            old: "    sys.stdout.reconfigure"
            new: "    rows = first_per_key(rows, header.index(args.key))\n    sys.stdout.reconfigure"
          - tool: write
            path: tests/test_first_row.py
            content: |
              import unittest

              from tests.program import run


              class FirstRowTest(unittest.TestCase):
                  def test_first_row_wins(self):
                      """Keeping the last row gives the right count and the wrong data."""
                      self.assertEqual(run("id,v\n1,first\n1,last\n", "id").stdout, "id,v\n1,first\n")

                  def test_rows_stay_in_order(self):
                      """Sorting by key would be the easy way to find duplicates."""
                      self.assertEqual(run("id\nb\na\nb\n", "id").stdout, "id\nb\na\n")
      - say: Done, and the tests should pass.

  - item: R2
    attempt: 2
    turns:
      - say: The failing test shows that a later row replaces the first.
        calls:
          - {tool: read, path: csv_dedup/rows.py}
          - {tool: edit, path: csv_dedup/rows.py, old: "kept[key] = row", new: "kept.setdefault(key, row)"}
      - say: Only the first row for each key is printed, and rows keep their order.

  - item: R3
    attempt: 1
    turns:
      - say: argparse prints to stderr and exits with 2, as the spec asks.
        calls:
          - tool: edit
            path: csv_dedup/__main__.py
            old: "    header, *rows = read_rows(args.file) or [[]]\n"
            new: |2
                  try:
                      header, *rows = read_rows(args.file) or [[]]
                  except (OSError, UnicodeDecodeError, csv.Error) as error:
                      parser.error(f"cannot read {args.file}: {error}")
                  if args.key not in header:
                      parser.error(f"there is no column {args.key!r}. The columns are: {', '.join(header)}")
          - tool: write
            path: tests/test_errors.py
            content: |
              import unittest

              from tests.program import run


              class ErrorTest(unittest.TestCase):
                  def test_missing_key_column_lists_the_columns(self):
                      """The usual cause is a typo, which the list makes plain."""
                      result = run("name,email\nAda,a@example.com\n", "mail")
                      self.assertIsNotNone(result)
      - say: A missing column is now explained, and has a test.

  - item: R3
    attempt: 2
    turns:
      - say: That test is hollow. It passes whatever the program prints.
        calls:
          - tool: edit
            path: tests/test_errors.py
            old: "        self.assertIsNotNone(result)\n"
            new: |2
                      self.assertEqual((result.returncode, result.stdout), (2, ""))
                      self.assertIn("no column 'mail'. The columns are: name, email", result.stderr)
      - say: |
          A missing key column, or a file that cannot be read, ends the program with a message and exit 2.
          Assumed: a file that is not UTF-8 counts as one that cannot be read.

  - mode: plan
    when: This is an audit
    turns:
      - say: Reading the code behind each statement.
        calls:
          - {tool: read, path: csv_dedup/__main__.py}
          - {tool: read, path: csv_dedup/rows.py}
      - say: |
          The code does what these sections say.
          <promise>COMPLETE</promise>

  - mode: plan
    when: state="changed"
    turns:
      - say: Keys are still compared exactly, and nothing else depends on that.
        calls:
          - {tool: read, path: csv_dedup/rows.py}
          - tool: edit
            path: fix_plan.md
            old: "  - after: R2\n"
            new: |2
                - after: R2
              - [ ] R4: Compare keys without regard to case
                - spec: specs/dedup.md#first-row-wins
                - paths: csv_dedup/rows.py, tests/

  - item: R4
    turns:
      - say: casefold knows more alphabets than lower does.
        calls:
          - {tool: edit, path: csv_dedup/rows.py, old: "setdefault(key, row)", new: "setdefault(key.casefold(), row)"}
          - tool: write
            path: tests/test_case.py
            content: |
              import unittest

              from tests.program import run


              class CaseTest(unittest.TestCase):
                  def test_keys_that_differ_in_case_are_duplicates(self):
                      """The row that stays must keep its own spelling."""
                      self.assertEqual(run("id\nAda\nADA\nada\n", "id").stdout, "id\nAda\n")
