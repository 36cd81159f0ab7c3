"""Storing orders."""

from timing import Lines

LINES: Lines = {}
