"""Thousands of rules."""

from timing import Lines

LINES: Lines = {}
