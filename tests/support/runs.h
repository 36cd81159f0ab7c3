/* Runs of the real engine on small files, for tests that look inside a run. */
#pragma once

#include "engine/run/validate.h"
#include "tests/support/support.h"

/* Validates the file `path` against a schema that is quoted as for test_json, and fails the test
 * if that cannot run. The caller frees the run. */
struct run *test_validate(const char *path, const char *schema, size_t threads);

/* Fails the test if there is no such rule. */
const struct rule_result *test_rule(const struct run *run, const char *id);

/* The same in a run's or a diff's JSON. */
json_t *test_rule_json(const json_t *holder, const char *id);

/* The whole number under `key`; fails the test if it is anything else. */
int64_t test_number(const json_t *object, const char *key);
