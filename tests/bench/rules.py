"""Writes a CSV file of random numbers under 1,000: rules.py ROWS COLUMNS TARGET."""

import random
import sys

rows, columns = int(sys.argv[1]), int(sys.argv[2])
draw = random.Random(1)
with open(sys.argv[3], "w") as target:
    print("id", *(f"c{column}" for column in range(columns)), sep=",", file=target)
    for row in range(rows):
        print(row, *draw.choices(range(1000), k=columns), sep=",", file=target)
