/* Schemas, and what they make of small tables. JSON is quoted as for test_json. */
#pragma once

#include "engine/dialects/dialects.h"
#include "tests/support/runs.h"

/* Fails the test if it does not load. The caller frees it. */
struct schema *test_schema(const char *json);

/* The message with which it is refused; fails the test if it loads. */
const char *test_schema_mistake(const char *json);

/* Writes a list of objects as a JSON Lines file, and returns its path. */
const char *test_write_rows(const json_t *rows);

/* "a|min failed 2, b|dtype skipped": every rule that did not pass, with its count if it has one. */
void test_describe_verdict(struct buffer *out, const struct rule_result *rule);
const char *test_verdicts(const char *schema, const char *rows);
