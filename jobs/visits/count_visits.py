#!/usr/bin/env python3
"""Reducer of step 1: counts each host's visits. The secondary sort brings its times in order, so none is held."""
import sys
from itertools import groupby

PAUSE_SECONDS = 30 * 60

sys.stdin.reconfigure(encoding="utf-8")
sys.stdout.reconfigure(encoding="utf-8")
for host, rows in groupby((line.split("\t") for line in sys.stdin), key=lambda row: row[0]):
    visits, last = 0, None
    for row in rows:
        time = int(row[1])
        if last is None or time - last > PAUSE_SECONDS:
            visits += 1
        last = time
    print(host, visits, sep="\t")
