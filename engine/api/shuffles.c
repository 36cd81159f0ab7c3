#include "engine/api/shuffles.h"

#include "engine/execute/aggregates/aggregation.h"
#include "engine/execute/shape.h"
#include "engine/execute/task.h"
#include "model/base/hash.h"

static bool needs_shuffle(const struct rule *rule)
{
    bool is_group =
        rule->primitive == PRIMITIVE_ROW && rule->n_columns > 0 && count_aggregates(rule->test) > 0;
    bool is_key = rule->primitive == PRIMITIVE_KEY || rule->primitive == PRIMITIVE_FOREIGN_KEY;
    return (is_group || is_key) && !rule_uses_row_number(rule);
}

static json_t *key_names(const struct plan *plan, const struct rule *rule)
{
    json_t *names = json_array();
    for (size_t i = 0; i < rule->n_columns; i++)
        dq_json_collect(&names, dq_json_from_text(plan->columns[rule->columns[i]].name));
    return names;
}

/* Rules with the same key share a shuffle. */
static bool add_to_shuffle(json_t *shuffles, const struct plan *plan, const struct rule *rule)
{
    json_t *names = key_names(plan, rule);
    size_t at = 0, count = json_array_size(shuffles);
    while (at < count &&
           !json_equal(dq_json_member(json_array_get(shuffles, at), "columns"), names))
        at++;
    if (at == count)
        json_array_append_new(shuffles, json_pack("{sO s[]}", "columns", names, "rules"));
    json_decref(names);
    return json_array_append_new(dq_json_member(json_array_get(shuffles, at), "rules"),
                                 dq_json_from_text(rule->result.id)) == 0;
}

json_t *shuffles_list(const struct plan *plan)
{
    json_t *shuffles = json_array();
    for (size_t i = 0; plan->reads_rows && i < plan->n_rules; i++) {
        if (needs_shuffle(&plan->rules[i]) && !add_to_shuffle(shuffles, plan, &plan->rules[i])) {
            json_decref(shuffles);
            return NULL;
        }
    }
    return shuffles;
}

dq_status shuffle_plan(struct arena *arena, const struct plan *whole, const json_t *ids,
                       struct plan *out, struct dq_error *err)
{
    *out = (struct plan){.columns = whole->columns,
                         .n_columns = whole->n_columns,
                         .rules = ARENA_NEW(arena, struct rule, json_array_size(ids)),
                         .failed_cast_hides_row = whole->failed_cast_hides_row,
                         .reads_rows = true};
    if (!out->rules)
        return dq_no_memory(err);
    while (out->n_rules < json_array_size(ids)) {
        const char *id = dq_json_text(json_array_get(ids, out->n_rules));
        const struct rule *rule = whole->rules, *end = whole->rules + whole->n_rules;
        while (rule < end && strcmp(rule->result.id, id) != 0)
            rule++;
        if (rule == end || !needs_shuffle(rule))
            return dq_fail(err, "'%s' is no key or group rule of this data", id);
        out->rules[out->n_rules++] = *rule;
    }
    return out->n_rules > 0 ? DQ_OK : dq_fail(err, "the request names no 'rules'");
}

/* --- Routes. A key is hashed after shaping, because '1' and '01' may be cast to the same one. */

struct router {
    struct shaper shaper;
    const struct rule *rule;
    struct progress *progress;
    struct buffer key, *out;
    int64_t rows;
};

static void route_batch(struct router *router, const struct batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        router->key.size = 0;
        for (size_t i = 0; i < router->rule->n_columns; i++)
            vector_encode(&router->key, &batch->columns[router->rule->columns[i]], row);
        uint64_t hash = hash_bytes(buffer_bytes(&router->key));
        buffer_append(router->out, &hash, sizeof hash);
    }
    router->rows += (int64_t)batch->rows;
}

static dq_status route_piece(struct router *router, size_t piece, struct dq_error *err)
{
    struct batch batch;
    DQ_TRY(router->shaper.source->ops->seek(router->shaper.cursor, piece, err));
    do {
        DQ_TRY(progress_check(router->progress, err));
        DQ_TRY(shaper_next(&router->shaper, router->rows, &batch, err));
        route_batch(router, &batch);
    } while (batch.rows > 0);
    DQ_TRY(buffer_status(&router->key, err));
    return buffer_status(router->out, err);
}

dq_status shuffle_routes(struct arena *arena, const struct shuffled_rows *rows, struct buffer *out,
                         struct dq_error *err)
{
    struct router router = {
        .rule = rows->plan->rules, .progress = rows->options.progress, .out = out};
    bool *needed = ARENA_NEW(arena, bool, rows->plan->n_columns);
    if (!needed)
        return dq_no_memory(err);
    for (size_t i = 0; i < router.rule->n_columns; i++)
        needed[router.rule->columns[i]] = true;
    dq_status rc = shaper_open(&router.shaper, rows->plan, rows->source, needed, err);
    for (size_t piece = 0; rc == DQ_OK && piece < rows->source->n_pieces; piece++)
        rc = route_piece(&router, piece, err);
    shaper_close(&router.shaper);
    buffer_free(&router.key);
    return rc;
}

/* --- Verdicts */

struct verdict_table {
    size_t n_rules, n_rows, filled;
    uint8_t *cells; /* rule after rule */
};

static dq_status take_verdicts(void *context, const struct judged_batch *judged,
                               struct dq_error *err)
{
    struct verdict_table *table = context;
    (void)err;
    for (size_t rule = 0; rule < table->n_rules; rule++) {
        const uint8_t *failed = judged->failures[rule], *tested = judged->tested[rule];
        uint8_t *cells = table->cells + rule * table->n_rows + table->filled;
        for (size_t row = 0; row < judged->batch->rows; row++)
            cells[row] = failed && failed[row]    ? DQVIEW_FAILS
                         : tested && !tested[row] ? DQVIEW_NOT_TESTED
                                                  : DQVIEW_PASSES;
    }
    table->filled += judged->batch->rows;
    return DQ_OK;
}

/* A rule that could not judge these rows has no verdicts to pass on. */
static dq_status check_judged(const struct run *run, struct dq_error *err)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].failed == COUNT_UNKNOWN)
            return dq_fail(err, "rule '%s': %s", run->rules[i].id, run->rules[i].reason);
    }
    return DQ_OK;
}

dq_status shuffle_verdicts(const struct shuffled_rows *rows, struct run *run, struct buffer *out,
                           struct dq_error *err)
{
    struct verdict_table table = {.n_rules = rows->plan->n_rules,
                                  .n_rows = (size_t)rows->source->rows};
    struct execute_options options = rows->options;
    options.visit = take_verdicts;
    options.context = &table;
    if (!(table.cells = buffer_extend(out, table.n_rules * table.n_rows)))
        return dq_no_memory(err);
    DQ_TRY(execute(rows->plan, rows->source, &options, run, err));
    return check_judged(run, err);
}
