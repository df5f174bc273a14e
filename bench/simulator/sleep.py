"""A simulator that takes 50 ms a row."""

import csv
import sys
import time

print("y")
for row in csv.DictReader(sys.stdin):
    time.sleep(0.05)
    print(row["x1"])
