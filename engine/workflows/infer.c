#include "engine/workflows/profile.h"

#include <math.h>
#include <strings.h>

#include "engine/expr/clock.h"

enum { ROWS_PER_CATEGORY = 10, CATEGORY_SIZE = 32 };

/* An index that pandas made up is not data. */
static bool is_left_out(const struct source_column *column)
{
    const char *const unnamed = "__index_level_";
    return !*column->name ||
           (column->is_index &&
            (column->untyped || strncmp(column->name, unnamed, strlen(unnamed)) == 0));
}

/* id, order_id, Order ID, orderId; not paid. */
static bool is_named_as_key(const char *name)
{
    static const char *const endings[] = {"id", "key", "uuid"};
    for (size_t i = 0; i < DQ_COUNT(endings); i++) {
        if (strlen(name) < strlen(endings[i]))
            continue;
        const char *ending = name + strlen(name) - strlen(endings[i]);
        if (strcasecmp(ending, endings[i]) == 0 &&
            (ending == name || strchr("_ -.", ending[-1]) || (*ending < 'a' && ending[-1] >= 'a')))
            return true;
    }
    return false;
}

/* Only the first column with such a name: later ones mostly refer to other tables. */
static const struct profiled_column *find_key(const struct profile *profile)
{
    for (size_t i = 0; i < profile->n_columns; i++) {
        const struct profiled_column *column = &profile->columns[i];
        const struct type *type = &column->column->type;
        if (is_named_as_key(column->column->name))
            return profile->rows > 1 && column->distinct == profile->rows &&
                           (type_is_integer(type) || type_is_text(type))
                       ? column
                       : NULL;
    }
    return NULL;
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

json_t *infer_schema(const struct profile *profile, const char *name)
{
    json_t *schema = json_object(), *columns = json_array();
    const struct profiled_column *key = find_key(profile);
    int failed = name ? json_object_set_new(schema, "name", dq_json_from_text(name)) : 0;
    for (size_t i = 0; i < profile->n_columns; i++) {
        const struct profiled_column *column = &profile->columns[i];
        if (!is_left_out(column->column))
            failed |= add_column(columns, profile, column, column == key);
    }
    failed |= json_object_set_new(schema, "columns", columns);
    if (failed)
        json_decref(schema);
    return failed ? NULL : schema;
}
