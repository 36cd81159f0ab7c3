# Made by tests/python/stub.py from the registry.
# ruff: noqa: E501
# fmt: off
from collections.abc import Collection, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from typing_extensions import Self

Value: TypeAlias = str | float | Decimal | date | time | timedelta

class Expectations:
    def expect_value_greater_than(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is above the bound."""
    def expect_value_greater_than_equals(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at least the bound."""
    def expect_value_less_than(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is below the bound."""
    def expect_value_less_than_equals(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at most the bound."""
    def expect_value_between(self, column_name: str, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is within the bounds."""
    def expect_min(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at least the bound. NaN is above every number."""
    def expect_min_exclusive(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is above the bound. NaN is above every number."""
    def expect_max(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at most the bound. NaN is above every number."""
    def expect_max_exclusive(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is below the bound. NaN is above every number."""
    def expect_inf(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not infinite."""
    def expect_nan(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not NaN."""
    def expect_column_values_to_be_between(self, column_name: str, min_value: Value | None = None, max_value: Value | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value lies within the bounds."""
    def expect_column_values_to_be_increasing(self, column_name: str, strictly: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at least the last one before it that is not null."""
    def expect_column_values_to_be_decreasing(self, column_name: str, strictly: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at most the last one before it that is not null."""
    def expect_column_value_z_scores_to_be_less_than(self, column_name: str, threshold: float, double_sided: bool, undefined_fails: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is fewer sample deviations above the mean than the threshold."""
    def expect_column_values_to_not_be_outliers(self, column_name: str, method: str | None = None, multiplier: float | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is within so many interquartile ranges of the quartiles, or deviations of the mean."""
    def expect_column_pair_values_a_to_be_greater_than_b(self, column_A: str, column_B: str, or_equal: bool | None = None, ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's first value is above its second. A null beside a value fails."""
    def expect_multicolumn_sum_to_equal(self, column_list: Sequence[str], sum_total: float, ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's values in these columns add up to exactly the total. A null fails."""
    def expect_greater_than(self, column_name: str, min_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is above the bound."""
    def expect_greater_than_or_equal_to(self, column_name: str, min_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at least the bound."""
    def expect_less_than(self, column_name: str, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is below the bound."""
    def expect_less_than_or_equal_to(self, column_name: str, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is at most the bound."""
    def expect_in_range(self, column_name: str, min_value: Value, max_value: Value, include_min: bool | None = None, include_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value lies between the bounds."""
    def expect_string_contains(self, column_name: str, substring: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The regular expression matches anywhere in the text."""
    def expect_string_not_contains(self, column_name: str, substring: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The regular expression matches nowhere in the text."""
    def expect_string_starts_with(self, column_name: str, prefix: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text starts with the prefix."""
    def expect_string_ends_with(self, column_name: str, suffix: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text ends with the suffix."""
    def expect_string_length_less_than(self, column_name: str, length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text has fewer code points than this."""
    def expect_string_length_greater_than(self, column_name: str, length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text has more code points than this."""
    def expect_string_length_between(self, column_name: str, min_length: int, max_length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of the text's code points is within the bounds."""
    def expect_string_length_equals(self, column_name: str, length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text has this many code points."""
    def expect_min_length(self, column_name: str, length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Text has at least this many UTF-8 bytes, or a list this many elements."""
    def expect_max_length(self, column_name: str, length: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Text has at most this many UTF-8 bytes, or a list this many elements."""
    def expect_regex(self, column_name: str, pattern: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The pattern is found anywhere in the text."""
    def expect_column_values_to_match_regex(self, column_name: str, regex: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The pattern matches somewhere in the value's text."""
    def expect_column_values_to_not_match_regex(self, column_name: str, regex: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The pattern matches nowhere in the value's text."""
    def expect_column_values_to_match_regex_list(self, column_name: str, regex_list: Collection[Any], match_on: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Any of the patterns, or each, matches somewhere in the value's text."""
    def expect_column_values_to_not_match_regex_list(self, column_name: str, regex_list: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """None of the patterns matches in the value's text."""
    def expect_column_value_lengths_to_equal(self, column_name: str, value: float, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value's text has so many code points."""
    def expect_column_value_lengths_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of code points in the value's text lies within the bounds."""
    def expect_column_values_to_match_strftime_format(self, column_name: str, strftime_format: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Python's strptime reads all of the text."""
    def expect_column_values_to_be_json_parseable(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text is one JSON value."""
    def expect_str_matches(self, column_name: str, pattern: str, syntax: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The pattern matches at the start of the text. With the syntax rust, only its first alternative is tied there."""
    def expect_str_contains(self, column_name: str, pattern: str, syntax: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The pattern matches somewhere in the text."""
    def expect_str_startswith(self, column_name: str, string: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text starts with the given text."""
    def expect_str_endswith(self, column_name: str, string: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text ends with the given text."""
    def expect_str_length(self, column_name: str, exact_value: int | None = None, min_value: int | None = None, max_value: int | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The text has so many code points."""
    def expect_value_equals(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value equals the given one."""
    def expect_value_not_equals(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value differs from the given one."""
    def expect_value_null(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is null."""
    def expect_value_not_null(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not null."""
    def expect_value_in(self, column_name: str, values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is listed. The list is not rounded to Float32."""
    def expect_value_not_in(self, column_name: str, values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not listed."""
    def expect_nullability(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not null. Every column that is not `nullable` has this rule."""
    def expect_is_in(self, column_name: str, values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is listed."""
    def expect_resolution(self, column_name: str, every: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Truncating the time to this period changes nothing, on the wall clock."""
    def expect_not_null_or_nan(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is neither null nor NaN."""
    def expect_foreign_key(self, references: Any, column_name: str | None = None, columns: Sequence[str] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The key is in the parent table. A key that holds a null passes."""
    def expect_column_values_to_not_be_null(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is not null."""
    def expect_column_values_to_be_null(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is null."""
    def expect_column_values_to_be_in_set(self, column_name: str, value_set: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is one of those listed."""
    def expect_column_values_to_not_be_in_set(self, column_name: str, value_set: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is none of those listed."""
    def expect_column_values_to_be_of_type(self, column_name: str, type_: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column has this type, by numpy's or Python's name. What pandas holds as objects, such as text, is judged row by row."""
    def expect_column_values_to_be_in_type_list(self, column_name: str, type_list: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column has one of these types, named as for expect_column_values_to_be_of_type."""
    def expect_column_type_to_be(self, column_name: str, type_: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column has this type, by pandas' name."""
    def expect_column_to_exist(self, column_name: str, column_index: int | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column is there."""
    def expect_column_pair_values_to_be_equal(self, column_A: str, column_B: str, ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's two values are equal. A null beside a value fails."""
    def expect_column_pair_values_to_be_in_set(self, column_A: str, column_B: str, value_pairs_set: Collection[Any] | None = None, ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's two values are one of the listed pairs. Null matches null."""
    def expect_multicolumn_values_to_be_equal(self, column_list: Sequence[str], ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's values in these columns are all equal. Null equals null."""
    def expect_equal_to(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value equals the given one."""
    def expect_not_equal_to(self, column_name: str, value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value differs from the given one."""
    def expect_isin(self, column_name: str, allowed_values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is one of those listed."""
    def expect_notin(self, column_name: str, forbidden_values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The value is none of those listed."""
    def expect_unique(self, column_name: str | None = None, columns: Sequence[str] | None = None, spare: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No other row has the same value, or the same values in `columns`. Null equals null."""
    def expect_primary_key(self, columns: Sequence[str], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No other row has the same key. The columns marked `primary_key` have this rule."""
    def expect_unique_elements(self, column_name: str, fields: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No two elements of the list are equal. A `primary_key` inside a list has this rule."""
    def expect_unique_across_partitions(self, within: int, column_name: str | None = None, columns: Sequence[str] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The key is in none of the partitions just before this one. A key of nulls alone passes, and repeats within the partition are for `unique`."""
    def expect_column_values_to_be_unique(self, column_name: str, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No other row has the value. Nulls are not tested."""
    def expect_compound_columns_to_be_unique(self, column_list: Sequence[str], ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No other row has the same values in these columns. Null equals null."""
    def expect_select_column_values_to_be_unique_within_record(self, column_list: Sequence[str], ignore_row_if: str | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The row's values in these columns all differ. Null equals null."""
    def expect_column_min_between(self, column_name: str, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The minimum is within the bounds. A column with no value fails."""
    def expect_column_max_between(self, column_name: str, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The maximum is within the bounds. A column with no value fails."""
    def expect_column_mean_between(self, column_name: str, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The mean is within the bounds. A column with no value fails."""
    def expect_column_median_between(self, column_name: str, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The median is within the bounds. A column with no value fails."""
    def expect_column_quantile_between(self, column_name: str, quantile: float, min_value: Value, max_value: Value, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The quantile is within the bounds. It is the nearest value, but 0.5 is the median."""
    def expect_column_min_to_be_between(self, column_name: str, min_value: Value | None = None, max_value: Value | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The least value lies within the bounds. If there is none, it fails."""
    def expect_column_max_to_be_between(self, column_name: str, min_value: Value | None = None, max_value: Value | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The greatest value lies within the bounds. If there is none, it fails."""
    def expect_column_mean_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The mean lies within the bounds. If there is none, it fails."""
    def expect_column_median_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The median lies within the bounds. If there is none, it fails."""
    def expect_column_stdev_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The sample deviation lies within the bounds. If there is none, it fails."""
    def expect_column_sum_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The sum lies within the bounds. The sum of nothing is 0."""
    def expect_table_row_count_to_equal(self, value: float, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """There are so many rows."""
    def expect_table_row_count_to_be_between(self, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of rows lies within the bounds."""
    def expect_table_column_count_to_equal(self, value: float, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """There are so many columns."""
    def expect_table_column_count_to_be_between(self, min_value: float | None = None, max_value: float | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of columns lies within the bounds."""
    def expect_min_rows(self, min_rows: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The frame has at least this many rows."""
    def expect_max_rows(self, max_rows: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The frame has at most this many rows."""
    def expect_max_null_count(self, column_name: str, max_count: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column has at most this many nulls."""
    def expect_max_null_percentage(self, column_name: str, max_percentage: float, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """At most this percentage of the column is null. A frame with no rows has none."""
    def expect_distinct_column_values_equals(self, column_name: str, expected_value: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of distinct values, null being one, is the expected one."""
    def expect_distinct_column_values_less_than(self, column_name: str, threshold: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of distinct values, null being one, is below the threshold."""
    def expect_distinct_column_values_greater_than(self, column_name: str, threshold: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of distinct values, null being one, is above the threshold."""
    def expect_distinct_column_values_between(self, column_name: str, min_value: int, max_value: int, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of distinct values, null being one, is within the bounds."""
    def expect_column_proportion_of_non_null_values_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The share of rows that are not null lies within the bounds."""
    def expect_column_most_common_value_to_be_in_set(self, column_name: str, value_set: Collection[Any], ties_okay: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The commonest value is one of those listed."""
    def expect_table_columns_to_match_ordered_list(self, column_list: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The columns are these, in this order."""
    def expect_table_columns_to_match_set(self, column_set: Collection[Any] | None = None, exact_match: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """These columns are there, in any order."""
    def expect_unique_rows(self, column_names: Sequence[str], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """No other row has the same values in these columns. Null equals null."""
    def expect_column_unique_value_count_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of different values lies within the bounds."""
    def expect_column_proportion_of_unique_values_to_be_between(self, column_name: str, min_value: float | None = None, max_value: float | None = None, strict_min: bool | None = None, strict_max: bool | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The number of different values, as a share of all values, lies within the bounds."""
    def expect_column_distinct_values_to_be_in_set(self, column_name: str, value_set: Collection[Any] | None = None, *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Every value is one of those listed."""
    def expect_column_distinct_values_to_contain_set(self, column_name: str, value_set: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Each of the listed values occurs."""
    def expect_column_distinct_values_to_equal_set(self, column_name: str, value_set: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """Each of the listed values occurs, and no other."""
    def expect_unique_values_eq(self, column_name: str, values: Collection[Any], *, name: str | None = None, description: str | None = None, tags: Sequence[str] | None = None, severity: Literal["error", "warn"] | None = None, mostly: float | None = None, where: str | None = None, group_by: Sequence[str] | None = None) -> Self:
        """The column's different values are exactly those listed."""
