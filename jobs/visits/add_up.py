#!/usr/bin/env python3
"""Combiner and reducer of step 2: adds up the numbers of each key."""
import sys
from itertools import groupby

sys.stdin.reconfigure(encoding="utf-8")
sys.stdout.reconfigure(encoding="utf-8")
for key, rows in groupby((line.split("\t") for line in sys.stdin), key=lambda row: row[0]):
    print(key, sum(int(row[1]) for row in rows), sep="\t")
