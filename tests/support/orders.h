/* An asset `orders` of ids and amounts, for tests of triage through the real commands. */
#pragma once

#include "tests/support/runs.h"

#define RULE "amount|min"

/* Moves to a new folder, whose orders.json has the key `id` and wants `amount` null or >= 0. */
void orders_start(const char *name);
void orders_schema(const char *key, const char *checks); /* `key` is "true" or "false" */
void orders_file(const char *name, const char *json);    /* quoted as for test_json */

/* Writes PARTITION.csv. `rows` has spaces for line ends. */
void orders_data(const char *partition, const char *rows);

/* Each writes the data, validates it, and returns the exit code. */
int deliver(const char *partition, const char *rows);
int validate_with(const char *partition, const char *rows, const char *options);

struct outcome in_folder(const char *command);
struct outcome dqview(const char *arguments);
json_t *json_of(const char *arguments);

/* What became of RULE between two runs. */
const char *change_between(int before, int after);

/* The kinds of the items under `key`, with spaces between. */
const char *kinds_under(const char *arguments, const char *key);

#define assert_status(expected) assert_string_equal(kinds_under("status", "incidents"), expected)
#define assert_gate(range, expected)                                                               \
    assert_string_equal(kinds_under("gate orders " range, "blockers"), expected)
