#include "model/run/run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "model/base/hash.h"

struct run *run_new(void)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    run->rows = run->failed_rows = run->source.size = COUNT_UNKNOWN;
    run->labels = arena_keep(&run->arena, json_object());
    run->options = arena_keep(&run->arena, json_object());
    run->extra = arena_keep(&run->arena, json_object());
    run->notes = arena_keep(&run->arena, json_array());
    if (run->labels && run->options && run->extra && run->notes)
        return run;
    run_free(run);
    return NULL;
}

void run_free(struct run *run)
{
    if (run)
        arena_free(&run->arena);
    free(run);
}

dq_status run_add_note(struct run *run, struct dq_error *err, const char *format, ...)
{
    char *note = NULL;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&note, format, args);
    va_end(args);
    if (size < 0)
        return dq_no_memory(err);
    int failed = json_array_append_new(run->notes, dq_json_from_text(note));
    free(note);
    return failed ? dq_no_memory(err) : DQ_OK;
}

dq_status run_set_partitions(struct run *run, const json_t *labels, struct dq_error *err)
{
    size_t count = json_array_size(labels);
    const char *first = dq_json_text(json_array_get(labels, 0));
    if (count == 1) {
        run->partition = arena_strdup(&run->arena, first);
        return run->partition ? DQ_OK : dq_no_memory(err);
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += hash_bytes(dq_json_bytes(json_array_get(labels, i)));
    run->backfill = (struct backfill){.count = (int64_t)count,
                                      .hash = sum | 1,
                                      .labels = arena_keep(&run->arena, json_deep_copy(labels))};
    run->partition =
        arena_printf(&run->arena, "%s..%s", first, dq_json_text(json_array_get(labels, count - 1)));
    return run->partition && run->backfill.labels ? DQ_OK : dq_no_memory(err);
}

bool runs_share_partition(const struct run *a, const struct run *b)
{
    return text_equal(a->asset, b->asset) && a->backfill.hash == b->backfill.hash &&
           (a->backfill.hash != 0 || text_equal(a->partition, b->partition));
}

void run_start_clock(struct run *run)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    run->time = now.tv_sec;
    run->micros = (int32_t)(now.tv_nsec / 1000);
}

struct rule_result *run_find_rule(const struct run *run, const char *id)
{
    for (size_t i = 0; i < run->n_rules; i++) {
        if (strcmp(run->rules[i].id, id) == 0)
            return &run->rules[i];
    }
    return NULL;
}

const struct column_profile *run_find_column(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->n_columns; i++) {
        if (strcmp(run->columns[i].name, name) == 0)
            return &run->columns[i];
    }
    return NULL;
}

bool rule_reads(const struct rule_result *rule, const char *column)
{
    for (size_t i = 0; i < json_array_size(rule->columns); i++) {
        if (dq_json_is_word(json_array_get(rule->columns, i), column))
            return true;
    }
    return text_equal(rule->column, column);
}

void run_settle(struct run *run)
{
    run->status = RUN_PASSED;
    run->partial = false;
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        run->partial |= rule_is_unjudged(rule);
        if (rule->status == RULE_FAILED)
            run->status = RUN_FAILED;
        else if (rule->status == RULE_WARNED && run->status == RUN_PASSED)
            run->status = RUN_WARNED;
    }
}

/* The message must fit a struct dq_error with its cure, however many rules there are. */
dq_status run_demand_every_rule(struct run *run, struct dq_error *err)
{
    enum { NAMING_ROOM = 400 };
    struct buffer text = {0};
    size_t count = 0, named = 0;
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        if (!rule_is_unjudged(rule) || rule->left_out)
            continue;
        count++;
        if (text.size < NAMING_ROOM)
            buffer_printf(&text, "%s'%.100s' could not run (%.250s)", named++ ? "; " : "", rule->id,
                          rule->reason ? rule->reason : "no reason was given");
    }
    run->unchecked = count > 0;
    if (!run->unchecked || run->status == RUN_FAILED) {
        buffer_free(&text);
        return DQ_OK;
    }
    if (count > named)
        buffer_printf(&text, "; nor could %zu more", count - named);
    buffer_printf(&text, ". Mend or remove %s, or accept the run with the option 'allow_skipped'",
                  count == 1 ? "the rule" : "the rules");
    run->status = RUN_INCOMPLETE;
    run->error = dq_json_text(arena_keep(&run->arena, dq_json_from_buffer(&text)));
    return run->error ? DQ_OK : dq_no_memory(err);
}

dq_status run_value_as_recorded(struct arena *arena, json_t **json, struct dq_error *err)
{
    if (!*json)
        return DQ_OK;
    struct buffer text = {0};
    json_t *parsed = NULL;
    dq_json_write(&text, *json, DQ_JSON_COMPACT);
    dq_status rc =
        text.failed ? dq_no_memory(err) : dq_json_parse(buffer_bytes(&text), &parsed, err);
    buffer_free(&text);
    DQ_TRY(rc);
    *json = arena_keep(arena, parsed);
    return *json ? DQ_OK : dq_no_memory(err);
}

dq_status run_has_schema_of(struct arena *arena, const struct run *run, const struct run *loaded,
                            bool *out, struct dq_error *err)
{
    json_t *schema = run->schema;
    if (!json_equal(schema, loaded->schema))
        DQ_TRY(run_value_as_recorded(arena, &schema, err));
    *out = json_equal(schema, loaded->schema);
    return DQ_OK;
}

const char *run_status_name(enum run_status status)
{
    static const char *const names[] = {"passed", "warned",  "failed",
                                        "error",  "skipped", "incomplete"};
    return names[status];
}

const char *rule_status_name(enum rule_status status)
{
    static const char *const names[] = {"passed", "warned", "failed", "skipped"};
    return names[status];
}
