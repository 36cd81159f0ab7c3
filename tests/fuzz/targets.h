/* One entry for each parser that we wrote. libFuzzer drives them, and `make test` replays the kept
 * inputs through them. A refusal is fine; a crash, a leak or a broken promise aborts. */
#pragma once

#include "engine/run/validate.h"

struct fuzz_input {
    struct bytes bytes;
    bool thorough; /* also do the slow work, such as a whole validation */
};

/* Returns whether the input was accepted. */
typedef bool fuzz_target(struct fuzz_input input);
fuzz_target fuzz_parquet, fuzz_csv, fuzz_json, fuzz_expression, fuzz_schema, fuzz_history,
    fuzz_import, fuzz_label, fuzz_measures, fuzz_schedule, fuzz_delta_log, fuzz_deletion_vector,
    fuzz_copy_rows, fuzz_run_file, fuzz_address, fuzz_aws_file, fuzz_listing;

/* The target of that name, as in tests/fuzz/inputs/; NULL if there is none. */
fuzz_target *fuzz_find(const char *name);

/* A table with a column of each type, and values at the ends of their ranges. */
#define FUZZ_SCHEMA "tests/fuzz/table.json"
#define FUZZ_TABLE "tests/fuzz/inputs/json/table.jsonl"

_Noreturn void fuzz_fail(const char *promise);

static inline void fuzz_require(bool holds, const char *promise)
{
    if (!holds)
        fuzz_fail(promise);
}

/* Whether `rc` is DQ_OK. If not, there must be a message. */
bool fuzz_accepted(dq_status rc, const struct dq_error *err);

/* A path in a folder that is removed at exit. Both are valid until the next call of either. */
const char *fuzz_path(const char *name);
const char *fuzz_write(const char *name, struct bytes contents);

const struct schema *fuzz_table_schema(void);

/* Validates one file on one thread. NULL if that cannot be done; else the caller frees the run. */
struct run *fuzz_validate(const char *path, const json_t *schema);

/* Writes the run in every form that it is shown in. */
void fuzz_render(const struct run *run);

/* Writes every value as text. */
void fuzz_read_vector(const struct vector *vector);
