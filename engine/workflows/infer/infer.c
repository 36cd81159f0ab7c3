#include "engine/workflows/infer/infer.h"

#include <math.h>
#include <stdlib.h>

#include "engine/dialects/dialects.h"
#include "engine/expr/clock.h"
#include "engine/workflows/infer/key_guess.h"

enum { ROWS_PER_CATEGORY = 10, CATEGORY_SIZE = 32 };

/* An index that pandas made up is not data. */
static bool is_left_out(const struct source_column *column)
{
    const char *const unnamed = "__index_level_";
    return !*column->name ||
           (column->is_index &&
            (column->untyped || strncmp(column->name, unnamed, strlen(unnamed)) == 0));
}

static struct key_column key_column_of(const struct profile *profile,
                                       const struct profiled_column *column)
{
    const struct source_column *source = column->column;
    bool is_odd = is_left_out(source) || source->is_mixed || source->other_type_in;
    return (struct key_column){.name = source->name,
                               .type = source->type,
                               .min = column->min,
                               .max = column->max,
                               .distinct = column->distinct,
                               .is_unfit = is_odd || column->nulls > 0 || column->has_prose,
                               .may_be_unique = column->distinct == profile->rows};
}

/* A schema that asks only for the pair to be unique. */
static json_t *pair_schema(const struct key_evidence *evidence, const struct key_guess *pair)
{
    json_t *first = dq_json_from_text(evidence->columns[pair->columns[0]].name);
    json_t *second = dq_json_from_text(evidence->columns[pair->columns[1]].name);
    return json_pack("{s[{so} {so}] s[{ss so}]}", "columns", "name", first, "name", second,
                     "checks", "rule", "unique", "columns", key_guess_names(evidence, pair));
}

/* Takes over `document`. */
static dq_status passes(const struct profile *profile, json_t *document, bool *out,
                        struct dq_error *err)
{
    struct schema *schema = NULL;
    struct plan *plan = NULL;
    struct run *run = run_new();
    dq_status rc = document && run ? schema_from_json(document, "native", NULL, &schema, err)
                                   : dq_no_memory(err);
    if (rc == DQ_OK)
        rc = plan_build(schema, profile->source, &(struct plan_options){0}, &plan, err);
    if (rc == DQ_OK)
        rc = execute(plan, profile->source, &profile->resources, run, err);
    if (rc == DQ_OK)
        run_settle(run);
    *out = rc == DQ_OK && run->status == RUN_PASSED && !run->partial;
    run_free(run);
    plan_free(plan);
    schema_free(schema);
    json_decref(document);
    return rc;
}

/* `*out` has no width if there is no key. */
static dq_status find_key(const struct profile *profile, struct key_guess *out,
                          struct dq_error *err)
{
    struct key_column *columns = calloc(profile->n_columns + 1, sizeof *columns);
    if (!columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < profile->n_columns; i++)
        columns[i] = key_column_of(profile, &profile->columns[i]);
    struct key_evidence evidence = {columns, profile->n_columns, profile->rows, .tables = 1};
    struct key_guesses guesses = keys_guess(&evidence);
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && out->width == 0 && i < guesses.count; i++) {
        bool holds = true;
        if (guesses.items[i].width > 1)
            rc = passes(profile, pair_schema(&evidence, &guesses.items[i]), &holds, err);
        if (holds)
            *out = guesses.items[i];
    }
    free(columns);
    return rc;
}

static bool is_plain_word(struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if ((uint8_t)text.data[i] < ' ' || strchr("'\"\\", text.data[i]))
            return false;
    }
    return text.size <= CATEGORY_SIZE;
}

static bool has_categories(const struct profile *profile, const struct profiled_column *column)
{
    bool fits = column->distinct > 1 && column->values && column->column->type.id != TYPE_ENUM &&
                profile->rows - column->nulls >= ROWS_PER_CATEGORY * column->distinct;
    for (size_t i = 0; fits && i < json_array_size(column->values); i++)
        fits = is_plain_word(dq_json_bytes(json_array_get(column->values, i)));
    return fits;
}

static json_t *categories_check(const json_t *values)
{
    struct buffer check = {0};
    for (size_t i = 0; i < json_array_size(values); i++)
        buffer_printf(&check, "%s'%s'", i ? ", " : "is_in=[",
                      dq_json_text(json_array_get(values, i)));
    buffer_putc(&check, ']');
    return dq_json_from_buffer(&check);
}

/* Like Jansson's functions, these return nonzero if memory runs out. */
static int add_checks(json_t *entry, const struct profile *profile,
                      const struct profiled_column *column)
{
    const struct type *type = &column->column->type;
    json_t *checks = json_array();
    int failed = !checks;
    double least = dq_json_to_double(column->min), greatest = dq_json_to_double(column->max);
    if (type_is_numeric(type) && least >= 0)
        failed |= json_array_append_new(checks, json_string("min=0"));
    if (type_is_float(type) && isfinite(least) && isfinite(greatest))
        failed |= json_array_append_new(checks, json_string("inf"));
    if (type_is_float(type) && column->min && !column->has_nan)
        failed |= json_array_append_new(checks, json_string("nan"));
    if (!column->column->is_mixed && has_categories(profile, column))
        failed |= json_array_append_new(checks, categories_check(column->values));
    if (json_array_size(checks) > 0)
        failed |= json_object_set(entry, "checks", checks);
    json_decref(checks);
    return failed;
}

/* A file may name a zone that this machine does not know, which a schema may not. */
static int add_type(json_t *entry, const struct source_column *column)
{
    struct arena arena = {0};
    struct dq_error unknown;
    dq_status zones = zones_check(&arena, &column->type, &unknown);
    arena_free(&arena);
    struct buffer type = {.failed = zones == DQ_NO_MEMORY};
    if (zones != DQ_OK)
        buffer_puts(&type, column->type.id == TYPE_DATETIME ? "Datetime" : "Any");
    else if (column->is_mixed || (column->untyped && column->type.id == TYPE_NULL))
        buffer_puts(&type, "Any");
    else
        type_format(&type, &column->type);
    return json_object_set_new(entry, "type", dq_json_from_buffer(&type));
}

static int add_column(json_t *columns, const struct profile *profile,
                      const struct profiled_column *column, bool is_key)
{
    const struct {
        const char *key;
        bool is_set, value;
    } flags[] = {{"primary_key", is_key, true},
                 {"nullable", column->nulls > 0, true},
                 {"required", column->column->absent_from != NULL, false},
                 {"cast", column->column->other_type_in != NULL, true}};
    json_t *entry = json_pack("{so}", "name", dq_json_from_text(column->column->name));
    int failed = add_type(entry, column->column);
    for (size_t i = 0; i < DQ_COUNT(flags); i++) {
        if (flags[i].is_set)
            failed |= json_object_set_new(entry, flags[i].key, json_boolean(flags[i].value));
    }
    failed |= add_checks(entry, profile, column);
    return failed | json_array_append_new(columns, entry);
}

dq_status infer_schema(const struct profile *profile, const char *name, json_t **out,
                       struct dq_error *err)
{
    struct key_guess key = {0};
    DQ_TRY(find_key(profile, &key, err));
    json_t *schema = json_object(), *columns = json_array();
    int failed = name ? json_object_set_new(schema, "name", dq_json_from_text(name)) : 0;
    for (size_t i = 0; i < profile->n_columns; i++) {
        const struct profiled_column *column = &profile->columns[i];
        bool is_key = key.width > 0 && (i == key.columns[0] || i == key.columns[key.width - 1]);
        if (!is_left_out(column->column))
            failed |= add_column(columns, profile, column, is_key);
    }
    failed |= json_object_set_new(schema, "columns", columns);
    if (failed)
        json_decref(schema);
    *out = failed ? NULL : schema;
    return failed ? dq_no_memory(err) : DQ_OK;
}
