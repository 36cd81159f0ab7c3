/* A checksum shows damage, but anyone who can write to an outbox can make one. */
#include "engine/run/outbox/run_file.h"

#include "model/base/members.h"
#include "model/run/request.h"
#include "model/watch/measures.h"

static const int64_t last_second = INT64_C(253402300799); /* of the year 9999 */

/* The run must be what its rules add up to, or a failure could pass. */
static dq_status check_status(const struct run *run, struct dq_error *err)
{
    struct run settled = {.rules = run->rules, .n_rules = run->n_rules};
    run_settle(&settled);
    bool fits = run->status == settled.status && !run->error;
    if (!run_finished(run->status))
        fits = run->n_rules + run->n_columns == 0 && run->rows == COUNT_UNKNOWN &&
               run->failed_rows == COUNT_UNKNOWN;
    else if (run->status == RUN_INCOMPLETE)
        fits = settled.partial && settled.status != RUN_FAILED && run->error;
    if (!fits || run->partial != settled.partial)
        return dq_fail(err, "the status '%s' does not fit the rest of the run",
                       run_status_name(run->status));
    if (run_finished(run->status) && !run->schema)
        return dq_fail(err, "the key 'schema' is missing");
    return DQ_OK;
}

static dq_status check_new(json_t *seen, const char *what, const char *name, struct dq_error *err)
{
    if (json_object_get(seen, name))
        return dq_fail(err, "it has the %s '%s' twice", what, name);
    return dq_json_put(seen, name, json_true(), err);
}

static dq_status check_names(struct run *run, struct dq_error *err)
{
    const json_t *labels = run->backfill.labels;
    json_t *seen = arena_keep(&run->arena, json_object());
    if (labels && json_array_size(labels) < 2)
        return dq_fail(err, "a backfill has fewer than two partitions");
    for (size_t i = 0; i < json_array_size(labels); i++)
        DQ_TRY(check_new(seen, "partition", dq_json_text(json_array_get(labels, i)), err));
    json_object_clear(seen);
    for (size_t i = 0; i < run->n_rules; i++)
        DQ_TRY(check_new(seen, "rule", run->rules[i].id, err));
    json_object_clear(seen);
    return DQ_OK;
}

static bool holds_objects(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_object(json_array_get(list, i)))
            return false;
    }
    return true;
}

static bool evidence_fits(const struct run *run, const struct rule_evidence *evidence)
{
    for (size_t i = 0; i < json_array_size(evidence->rows); i++) {
        const json_t *values = dq_json_member(json_array_get(evidence->rows, i), "values");
        if (!json_is_array(values) || json_array_size(values) != run->n_columns)
            return false;
    }
    return holds_objects(evidence->values) && evidence->keys.count <= KEYS_KEPT_LIMIT &&
           (run->key || evidence->keys.count == 0);
}

static dq_status check_rules(const struct run *run, struct dq_error *err)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (!holds_objects(rule->cause) || !holds_objects(rule->second_cause) ||
            (rule->evidence && !evidence_fits(run, rule->evidence)))
            return dq_fail(err, "the evidence of '%s' does not fit the run", rule->id);
    }
    for (size_t i = 0; i < json_array_size(run->key); i++) {
        const json_t *part = json_array_get(run->key, i);
        if (!dq_json_is_text(json_array_get(part, 0)) || !dq_json_is_text(json_array_get(part, 1)))
            return dq_fail(err, "'key' must list names and types");
    }
    return DQ_OK;
}

static dq_status check_measures(const struct run *run, struct dq_error *err)
{
    const struct measures *measures = run->measures;
    bool fits = measures->rows == run->rows;
    for (size_t i = 1; fits && i < measures->n_columns; i++)
        fits = strcmp(measures->columns[i - 1].name, measures->columns[i].name) <= 0;
    return fits ? DQ_OK : dq_fail(err, "the measures do not fit the run");
}

/* A history sets these itself, and acts on them. */
static dq_status check_extra(const struct run *run, struct dq_error *err)
{
    static const char *const reserved[] = {"imported", "outbox", "stored", "quarantine"};
    for (size_t i = 0; i < DQ_COUNT(reserved); i++) {
        if (json_object_get(run->extra, reserved[i]))
            return dq_fail(err, "a run from another machine cannot have '%s'", reserved[i]);
    }
    return DQ_OK;
}

dq_status parcel_check(struct run *run, struct dq_error *err)
{
    if (run->time > last_second || run->micros >= MICROS_PER_SECOND)
        return dq_fail(err, "'time' is out of range");
    DQ_TRY(check_status(run, err));
    DQ_TRY(check_names(run, err));
    DQ_TRY(check_rules(run, err));
    DQ_TRY(check_extra(run, err));
    DQ_TRY(request_of_run(&run->arena, run, &(struct request){0}, err));
    return run->measures ? check_measures(run, err) : DQ_OK;
}
