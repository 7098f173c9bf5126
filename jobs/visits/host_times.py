#!/usr/bin/env python3
"""Mapper of step 1: a line of a web log becomes HOST, TIME, which together are the key."""
import re
import sys
from datetime import datetime

REQUEST = re.compile(r"(\S+)\s+\S+\s+\S+\s+\[([^]]+)\]")

sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
sys.stdout.reconfigure(encoding="utf-8")
for line in sys.stdin:
    if not line.strip():
        continue
    try:
        host, time = REQUEST.match(line.strip()).groups()
        seconds = int(datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z").timestamp())
    except (AttributeError, ValueError):
        sys.exit(f"This line is not in Common Log Format. Mend it or take it out: {line.strip()[:200]}")
    print(host.lower(), seconds, sep="\t")
