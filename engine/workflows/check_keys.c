#include "engine/workflows/check_keys.h"

#include "engine/io/files.h"
#include "model/base/members.h"

struct orphans {
    const struct child_table *table;
    const struct plan *plan;
    json_t *keys; /* the table's, in the order of the plan's rules, with what was found */
};

/* The row's value in one column, or an array of those in several. */
static json_t *values_of(const struct orphans *orphans, const struct batch *batch, size_t row,
                         const json_t *names)
{
    json_t *values = json_array();
    for (size_t i = 0; values && i < json_array_size(names); i++) {
        size_t at = 0;
        while (strcmp(orphans->plan->columns[at].name, dq_json_text(json_array_get(names, i))) != 0)
            at++;
        json_t *value = vector_to_json(&batch->columns[at], row);
        if (json_array_size(names) == 1) {
            json_decref(values);
            return value;
        }
        dq_json_collect(&values, value);
    }
    return values;
}

static bool holds(const json_t *values, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (json_equal(json_array_get(values, i), value))
            return true;
    }
    return false;
}

static dq_status list_orphan(const struct orphans *orphans, const json_t *key,
                             const struct batch *batch, size_t row, struct dq_error *err)
{
    json_t *ids = dq_json_member(key, orphans->table->has_rowid ? "rowids" : "primary_keys");
    json_t *values = dq_json_member(key, "values");
    if (json_array_size(ids) == ORPHANS_LISTED)
        return DQ_OK;
    json_t *value = values_of(orphans, batch, row, dq_json_member(key, "columns"));
    bool failed =
        json_array_append_new(ids, values_of(orphans, batch, row, orphans->table->identity)) != 0 ||
        (!holds(values, value) && json_array_append(values, value) != 0);
    json_decref(value);
    return failed ? dq_no_memory(err) : DQ_OK;
}

static dq_status list_orphans(void *context, const struct judged_batch *judged,
                              struct dq_error *err)
{
    const struct orphans *orphans = context;
    for (size_t i = 0; i < orphans->plan->n_rules; i++) {
        const uint8_t *fails = judged->failures[i];
        const json_t *key = child_key_find(orphans->keys, orphans->plan->rules[i].result.id);
        for (size_t row = 0; key && fails && row < judged->batch->rows; row++) {
            if (fails[row])
                DQ_TRY(list_orphan(orphans, key, judged->batch, row, err));
        }
    }
    return DQ_OK;
}

static dq_status start_lists(struct orphans *orphans, struct run *run, struct dq_error *err)
{
    const char *ids = orphans->table->has_rowid ? "rowids" : "primary_keys";
    if (!(orphans->keys = arena_keep(&run->arena, json_deep_copy(orphans->table->keys))))
        return dq_no_memory(err);
    for (size_t i = 0; i < json_array_size(orphans->keys); i++) {
        if (json_object_update_new(json_array_get(orphans->keys, i),
                                   json_pack("{sn s[] s[]}", "count", ids, "values")) != 0)
            return dq_no_memory(err);
    }
    return DQ_OK;
}

static dq_status finish_lists(const struct orphans *orphans, struct run *run, struct dq_error *err)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        json_t *key = child_key_find(orphans->keys, run->rules[i].id);
        if (key)
            DQ_TRY(dq_json_put(key, "count", count_to_json(run->rules[i].failed), err));
    }
    return dq_json_put(run->extra, "foreign_keys", json_incref(orphans->keys), err);
}

static dq_status find_orphans(struct orphans *orphans, struct validation *validation,
                              struct dq_error *err)
{
    if (orphans->table->fault)
        return dq_fail(err, "%s: %s", validation->request->source.paths[0], orphans->table->fault);
    orphans->plan = validation->plan;
    DQ_TRY(start_lists(orphans, validation->run, err));
    validation->execute.visit = list_orphans;
    validation->execute.context = orphans;
    DQ_TRY(validation_execute(validation, err));
    return finish_lists(orphans, validation->run, err);
}

dq_status check_keys(const struct keyed_database *database, const struct child_table *table,
                     const json_t *labels, const struct run_context *context, struct run **out,
                     struct dq_error *err)
{
    struct arena arena = {0};
    struct orphans orphans = {.table = table};
    struct validation validation = {0};
    const char *stem = path_stem(&arena, database->path);
    struct request request = {
        .source = {.paths = &database->path, .n_paths = 1, .query = table->query},
        .schema = table->schema,
        .asset = stem ? arena_printf(&arena, "%s.%s", stem, table->name) : NULL,
        .labels = labels,
    };
    dq_status rc =
        request.asset ? validation_begin(&validation, &request, context, err) : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = find_orphans(&orphans, &validation, err);
    rc = validation_end(&validation, rc, out, err);
    rc = validate_record(&request, context, *out, rc, err);
    arena_free(&arena);
    return rc;
}
