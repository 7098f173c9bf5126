#!/usr/bin/env python3
"""Mapper of step 2: looks each host up in offices.csv, which is shipped to every task and held in memory."""
import csv
import sys

TABLE = "offices.csv"


def read_offices():
    """The header row tells the separator and the columns. A title may stand above it."""
    try:
        with open(TABLE, encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
    except UnicodeDecodeError:
        sys.exit(f"{TABLE} is not in UTF-8. Save it as CSV UTF-8.")
    for separator in ",;\t|":
        table = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in table)
        header = next((row for row in ([cell.lower() for cell in row] for row in rows) if {"host", "office"} <= set(row)), None)
        if header is None:
            continue
        offices = {}
        for row in filter(any, rows):
            cells = dict(zip(header, row))
            host, office = cells.get("host", "").lower(), " ".join(cells.get("office", "").split())
            if not host or not office or any(row[len(header):]):
                sys.exit(f"{TABLE}, line {table.line_num}: give each row one host and one office.")
            if offices.setdefault(host, office) != office:
                sys.exit(f"{TABLE}, line {table.line_num}: {host} already has another office. Keep one.")
        return offices
    sys.exit(f"{TABLE} has no header with the columns host and office. Add one.")


offices = read_offices()
sys.stdin.reconfigure(encoding="utf-8")
sys.stdout.reconfigure(encoding="utf-8")
for line in sys.stdin:
    host, visits = line.split()
    if host not in offices:
        print("reporter:counter:Visits,Hosts without an office,1", file=sys.stderr)
    print(offices.get(host, "(unknown)"), visits, sep="\t")
