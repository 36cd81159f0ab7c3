/* A Great Expectations result's suite, verdicts and sample values. */
#include <stdlib.h>

#include "engine/dialects/gx.h"
#include "engine/dialects/report.h"
#include "engine/workflows/import/readers.h"
#include "model/base/members.h"

enum { VALUES_KEPT = 5 };

struct gx_verdict {
    const char *id;
    size_t position;
    const json_t *json; /* an item of `results` */
};

static int compare_verdicts(const void *a, const void *b)
{
    const struct gx_verdict *x = a, *y = b;
    int order = strcmp(x->id, y->id);
    return order ? order : (x->position > y->position) - (x->position < y->position);
}

/* A store lists first the rules that raised. Sorting them makes one suite one schema in all runs.
 */
static dq_status sort_verdicts(struct arena *arena, const json_t *results, struct gx_verdict **out,
                               struct dq_error *err)
{
    *out = ARENA_NEW(arena, struct gx_verdict, json_array_size(results));
    if (!*out)
        return dq_no_memory(err);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *item = json_array_get(results, i);
        if (!json_is_object(dq_json_member(item, "expectation_config")))
            return dq_fail(err, "results[%zu]: there is no expectation_config", i);
        struct buffer id = {0};
        gx_rule_id(&id, dq_json_member(item, "expectation_config"));
        (*out)[i] = (struct gx_verdict){arena_take_text(arena, &id), i, item};
        if (!(*out)[i].id)
            return dq_no_memory(err);
    }
    qsort(*out, json_array_size(results), sizeof **out, compare_verdicts);
    return DQ_OK;
}

static dq_status rebuild_suite(const json_t *result, const struct gx_verdict *verdicts,
                               size_t count, struct run *run, struct dq_error *err)
{
    json_t *suite = arena_keep(
        &run->arena, json_pack("{sO sO* sO* sO* s[]}", "name", dq_json_member(run->labels, "suite"),
                               "meta", dq_json_member(result, "meta"), "suite_parameters",
                               dq_json_member(result, "suite_parameters"), "evaluation_parameters",
                               dq_json_member(result, "evaluation_parameters"), "expectations"));
    if (!suite)
        return dq_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        if (json_array_append(dq_json_member(suite, "expectations"),
                              dq_json_member(verdicts[i].json, "expectation_config")) != 0)
            return dq_no_memory(err);
    }
    DQ_TRY(imported_set_schema(run, suite, "great-expectations", err));
    return run->n_rules == count
               ? DQ_OK
               : dq_fail(err, "its %zu results make %zu rules", count, run->n_rules);
}

/* `info` is one report of an exception, or a map of them. */
static const char *exception_of(const json_t *info)
{
    if (json_is_true(dq_json_member(info, "raised_exception"))) {
        const char *message = member_text(info, "exception_message");
        return message ? message : "it raised an exception";
    }
    const char *key = NULL, *found = NULL;
    json_t *inner = NULL;
    json_object_foreach ((json_t *)info, key, inner) {
        found = found ? found : exception_of(inner);
    }
    return found;
}

static void read_verdict(const json_t *item, struct rule_result *rule)
{
    const json_t *result = dq_json_member(item, "result");
    const char *severity = member_text(dq_json_member(item, "expectation_config"), "severity");
    const char *exception = exception_of(dq_json_member(item, "exception_info"));
    if (json_is_true(dq_json_member(item, "success")))
        rule->status = RULE_PASSED;
    else if (json_is_false(dq_json_member(item, "success")) || exception)
        rule->status = severity && strcmp(severity, "critical") != 0 ? RULE_WARNED : RULE_FAILED;
    else
        return;
    rule->reason = exception;
    rule->observed = dq_json_member(result, "observed_value");
    rule->failed = imported_count(dq_json_member(result, "unexpected_count"));
    int64_t rows = imported_count(dq_json_member(result, "element_count"));
    int64_t missing = DQ_MAX(imported_count(dq_json_member(result, "missing_count")), 0);
    rule->tested =
        rule->failed != COUNT_UNKNOWN && rows >= missing ? rows - missing : COUNT_UNKNOWN;
}

/* Only a rule without a row_condition saw every row. */
static void learn_rows(const json_t *item, const struct rule_result *rule, struct run *run)
{
    if (dq_json_member(dq_json_member(dq_json_member(item, "expectation_config"), "kwargs"),
                       "row_condition"))
        return;
    bool counts_rows =
        strncmp(rule->id, "expect_table_row_count_to_", strlen("expect_table_row_count_to_")) == 0;
    int64_t rows = imported_count(
        counts_rows ? rule->observed
                    : dq_json_member(dq_json_member(item, "result"), "element_count"));
    run->rows = DQ_MAX(run->rows, rows);
}

/* The columns that rules name. Nothing is known of their types, nulls or ranges. */
static dq_status list_columns(struct run *run, struct dq_error *err)
{
    run->columns = ARENA_NEW(&run->arena, struct column_profile, run->n_rules);
    if (!run->columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < run->n_rules; i++) {
        const char *name = run->rules[i].column;
        if (name &&
            (run->n_columns == 0 || strcmp(run->columns[run->n_columns - 1].name, name) != 0))
            run->columns[run->n_columns++] =
                (struct column_profile){.name = name, .nulls = COUNT_UNKNOWN};
    }
    return DQ_OK;
}

/* pandas' row labels count from 0. */
static json_t *sample_row(const struct run *run, const char *column, json_t *value,
                          const json_t *label)
{
    json_t *values = json_array();
    int failed = 0;
    for (size_t i = 0; i < run->n_columns; i++) {
        bool known = strcmp(run->columns[i].name, column) == 0;
        failed |= json_array_append_new(values, known ? json_incref(value)
                                                      : json_pack("{sb}", "unknown", true));
    }
    json_t *row = json_pack("{sn so}", "file", "values", values);
    if (imported_count(label) != COUNT_UNKNOWN && imported_count(label) < INT64_MAX)
        failed |= json_object_set_new(row, "row", json_integer(imported_count(label) + 1));
    if (failed)
        json_decref(row);
    return failed ? NULL : row;
}

static int add_commonest(json_t *values, const json_t *sample, size_t position)
{
    json_t *value = json_array_get(sample, position);
    size_t count = 0, size = json_array_size(sample);
    for (size_t i = 0; i < size; i++) {
        if (json_equal(json_array_get(sample, i), value) && i < position)
            return 0;
        count += json_equal(json_array_get(sample, i), value);
    }
    double share = (double)count / (double)size;
    size_t at = 0;
    while (dq_json_to_double(dq_json_member(json_array_get(values, at), "share")) >= share)
        at++;
    int failed =
        json_array_insert_new(values, at, json_pack("{sO sf}", "value", value, "share", share));
    json_array_remove(values, VALUES_KEPT);
    return failed;
}

static dq_status read_sample(const json_t *result, struct run *run, struct rule_result *rule,
                             struct dq_error *err)
{
    enum { ROWS_KEPT = 100 };
    const json_t *sample = dq_json_member(result, "partial_unexpected_list");
    const json_t *labels = dq_json_member(result, "partial_unexpected_index_list");
    if (json_array_size(sample) == 0)
        return DQ_OK;
    if (!(rule->evidence = ARENA_NEW(&run->arena, struct rule_evidence, 1)))
        return dq_no_memory(err);
    json_t *rows = rule->evidence->rows = arena_keep(&run->arena, json_array());
    json_t *values = rule->evidence->values = arena_keep(&run->arena, json_array());
    int failed = !rows || !values;
    for (size_t i = 0; !failed && i < DQ_MIN(json_array_size(sample), ROWS_KEPT); i++) {
        failed = add_commonest(values, sample, i);
        if (rule->column)
            failed |=
                json_array_append_new(rows, sample_row(run, rule->column, json_array_get(sample, i),
                                                       json_array_get(labels, i)));
    }
    return failed ? dq_no_memory(err) : DQ_OK;
}

dq_status gx_read_rules(const json_t *result, struct run *run, struct dq_error *err)
{
    const json_t *results = dq_json_member(result, "results");
    if (json_array_size(results) == 0)
        return dq_fail(err, "'results' lists no expectation");
    struct gx_verdict *verdicts = NULL;
    DQ_TRY(sort_verdicts(&run->arena, results, &verdicts, err));
    DQ_TRY(rebuild_suite(result, verdicts, json_array_size(results), run, err));
    DQ_TRY(list_columns(run, err));
    for (size_t i = 0; i < run->n_rules; i++) {
        read_verdict(verdicts[i].json, &run->rules[i]);
        learn_rows(verdicts[i].json, &run->rules[i], run);
        DQ_TRY(read_sample(dq_json_member(verdicts[i].json, "result"), run, &run->rules[i], err));
    }
    run_settle(run);
    if (run->status == RUN_PASSED && json_is_false(dq_json_member(result, "success")))
        return dq_fail(err, "'success' is false, but none of its results failed");
    run->failed_rows = run->status == RUN_FAILED || run->partial ? COUNT_UNKNOWN : 0;
    return report_compose(run, err);
}
