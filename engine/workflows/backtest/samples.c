/* The rows that an edit lets through or newly fails, gathered from partitions whose columns may
 * differ. A column that is sensitive under either schema shows no values. */
#include "engine/execute/evidence/cause.h"
#include "engine/workflows/backtest/backtest.h"

/* No one partition crowds out the others. */
enum { SAMPLES_OF_PARTITION = 20 };

static bool keep_json(struct arena *arena, json_t **to, json_t *from)
{
    *to = arena_keep(arena, json_incref(from));
    return *to || !from;
}

static dq_status start_table(struct arena *arena, struct tried_effect *sum,
                             const struct trial_effect *one, const struct privacy *privacy,
                             struct dq_error *err)
{
    struct run *table = &sum->table;
    struct rule_result *rule = &sum->rule;
    table->columns = ARENA_NEW(arena, struct column_profile, one->run->n_columns);
    rule->evidence = ARENA_NEW(arena, struct rule_evidence, 1);
    rule->column = one->rule->column;
    rule->status = one->rule->status;
    bool whole = table->columns && rule->evidence && arena_own_text(arena, &rule->column) &&
                 keep_json(arena, &rule->columns, one->rule->columns) &&
                 keep_json(arena, &table->key, one->run->key) &&
                 (rule->evidence->rows = arena_keep(arena, json_array()));
    for (size_t i = 0; whole && i < one->run->n_columns; i++) {
        const struct column_profile *from = &one->run->columns[i];
        struct column_profile *to = &table->columns[table->n_columns++];
        *to = (struct column_profile){.name = from->name, .type = from->type};
        whole = arena_own_text(arena, &to->name) && arena_own_text(arena, &to->type) &&
                (privacy_hides(privacy, from->name) || keep_json(arena, &to->min, from->min));
    }
    return whole ? DQ_OK : dq_no_memory(err);
}

static json_t *value_of(const struct run *run, const json_t *row, size_t guess, const char *name,
                        const struct privacy *privacy)
{
    const struct column_profile *column = find_column_near(run, guess, name);
    if (!column && !privacy_hides(privacy, name))
        return json_pack("{sb}", "unknown", true);
    const json_t *values = dq_json_member(row, "values");
    return privacy_value(privacy, name,
                         column ? json_array_get(values, (size_t)(column - run->columns)) : NULL);
}

static dq_status add_row(struct tried_effect *sum, const struct run *run, const json_t *row,
                         const char *partition, const struct privacy *privacy, struct dq_error *err)
{
    json_t *copy = dq_json_copy(row);
    DQ_TRY(dq_json_push(sum->rule.evidence->rows, copy, err));
    DQ_TRY(dq_json_put(copy, "partition", dq_json_from_text(partition), err));
    DQ_TRY(dq_json_put(copy, "values", json_array(), err));
    if (privacy_hides_path(privacy, dq_json_text(dq_json_member(row, "file"))))
        DQ_TRY(dq_json_put(copy, "file", json_null(), err));
    for (size_t i = 0; i < sum->table.n_columns; i++)
        DQ_TRY(dq_json_push(dq_json_member(copy, "values"),
                            value_of(run, row, i, sum->table.columns[i].name, privacy), err));
    return DQ_OK;
}

static bool may_show_cause(const json_t *cause, const struct privacy *privacy)
{
    for (size_t i = 0; i < json_array_size(cause); i++) {
        const char *column = dq_json_text(dq_json_member(json_array_get(cause, i), "column"));
        if (!column || privacy_hides(privacy, column))
            return false;
    }
    return json_array_size(cause) > 0;
}

bool tried_effect_wants(const struct tried_effect *sum, const struct trial_effect *one)
{
    if (!one->rule || one->rows <= 0)
        return false;
    return !sum || !sum->rule.evidence ||
           json_array_size(sum->rule.evidence->rows) < BACKTEST_SAMPLES ||
           (one->rows > sum->cause_rows && one->rows >= CAUSE_MIN_ROWS);
}

dq_status tried_effect_sample(struct arena *arena, struct tried_effect *sum,
                              const struct trial_effect *one, const char *partition,
                              const struct privacy *privacy, struct dq_error *err)
{
    sum->rule.failed = sum->rows;
    if (!tried_effect_wants(sum, one))
        return DQ_OK;
    const json_t *rows = one->rule->evidence ? one->rule->evidence->rows : NULL;
    size_t count = json_array_size(rows), taken = DQ_MIN(count, (size_t)SAMPLES_OF_PARTITION);
    if (count > 0 && !sum->rule.evidence)
        DQ_TRY(start_table(arena, sum, one, privacy, err));
    for (size_t i = 0; i < taken && json_array_size(sum->rule.evidence->rows) < BACKTEST_SAMPLES;
         i++)
        DQ_TRY(add_row(sum, one->run, json_array_get(rows, i * count / taken), partition, privacy,
                       err));
    if (one->rows <= sum->cause_rows || !may_show_cause(one->rule->cause, privacy))
        return DQ_OK;
    sum->cause_rows = one->rows;
    sum->cause_partition = partition;
    sum->rule.cause_share_of_failures = one->rule->cause_share_of_failures;
    sum->rule.cause_share_of_rows = one->rule->cause_share_of_rows;
    return arena_own_text(arena, &sum->cause_partition) &&
                   keep_json(arena, &sum->rule.cause, one->rule->cause)
               ? DQ_OK
               : dq_no_memory(err);
}
