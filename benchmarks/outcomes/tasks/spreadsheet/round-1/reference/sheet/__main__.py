"""Reads a sheet from a CSV file, computes it and prints it."""

import argparse
import csv
import io
import sys
from pathlib import Path

from sheet import Error, FormulaError, Sheet
from sheet.addresses import address_of, column_letters, is_on_grid, place_of


def load(name, assignments):
    sheet, data = Sheet(), sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    for row, record in enumerate(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")), 1):
        for column, field in enumerate(record, 1):
            if is_on_grid((row, column)):
                type_in(sheet, address_of((row, column)), field)
            elif field:
                raise ValueError(f"field {column} of record {row} is off the grid")
    for assignment in assignments:
        address, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--set {assignment}: write ADDRESS=TEXT")
        type_in(sheet, address, text)
    return sheet


def type_in(sheet, address, text):
    try:
        sheet.set(address, text)
    except FormulaError as error:
        raise ValueError(f"{address.upper()}: {error}") from None


def addresses_to_print(sheet):
    places = list(map(place_of, sheet.used()))
    height, width = (max((place[axis] for place in places), default=0) for axis in (0, 1))
    return [[address_of((row, column)) for column in range(1, width + 1)] for row in range(1, height + 1)]


def table_lines(sheet, rows):
    columns = [[text.rjust(len(str(len(rows)))) for text in ["", *map(str, range(1, len(rows) + 1))]]]
    for number, addresses in enumerate(zip(*rows, strict=True), 1):
        texts = [column_letters(number), *(sheet.display(each).replace("\n", " ") for each in addresses)]
        aligns = [str.ljust, *(str.rjust if isinstance(sheet.value(each), float) else str.ljust for each in addresses)]
        width = max(map(len, texts))
        columns.append([align(text, width) for align, text in zip(aligns, texts, strict=True)])
    return [" | ".join(line).rstrip(" ") + "\n" for line in zip(*columns, strict=True)]


def main():
    parser = argparse.ArgumentParser(prog="python -m sheet", description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--format", choices=["csv", "table", "inputs"], default="csv")
    options = parser.parse_args()
    try:
        sheet = load(options.file, options.set)
    except (OSError, ValueError, csv.Error) as error:
        print(error, file=sys.stderr)
        return 2
    sys.stdout.reconfigure(encoding="utf-8")
    rows, text_of = addresses_to_print(sheet), sheet.input if options.format == "inputs" else sheet.display
    if options.format != "table":
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(text_of, row) for row in rows)
    elif rows:
        sys.stdout.writelines(table_lines(sheet, rows))
    errors = [f"{each}: {sheet.value(each)}\n" for each in sheet.used() if isinstance(sheet.value(each), Error)]
    sys.stderr.writelines(errors)
    return 1 if errors else 0


sys.exit(main())
