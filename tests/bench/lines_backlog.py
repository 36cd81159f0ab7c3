"""A year of daily files."""

from timing import Lines

LINES: Lines = {}
