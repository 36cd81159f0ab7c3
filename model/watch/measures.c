#include "model/watch/measures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const struct trait_row trait_rows[TRAIT_COUNT] = {
    [TRAIT_ZERO] = {"zero_share", "of values are zero", VALUES_NUMBER},
    [TRAIT_NEGATIVE] = {"negative_share", "of values are negative", VALUES_NUMBER},
    [TRAIT_FRACTION] = {"fraction_share", "of values have a fraction", VALUES_NUMBER},
    [TRAIT_NOT_FINITE] = {"nan_share", "of values are NaN or infinite", VALUES_NUMBER},
    [TRAIT_EMPTY] = {"empty_share", "of values are empty", VALUES_TEXT},
    [TRAIT_PADDED] = {"padded_share", "of values start or end with a space", VALUES_TEXT},
    [TRAIT_UPPER] = {"upper_share", "of values have capital letters", VALUES_TEXT},
    [TRAIT_LOWER] = {"lower_share", "of values have small letters", VALUES_TEXT},
    [TRAIT_DIGIT] = {"digit_share", "of values have digits", VALUES_TEXT},
    [TRAIT_NOT_ASCII] = {"non_ascii_share", "of values have characters beyond ASCII", VALUES_TEXT},
};

_Static_assert(offsetof(struct column_measures, name) == 0, "text_order compares columns");

const struct column_measures *measures_column(const struct measures *measures, const char *name)
{
    return measures->n_columns == 0 ? NULL
                                    : bsearch(&name, measures->columns, measures->n_columns,
                                              sizeof *measures->columns, text_order);
}

void measures_sort(struct measures *measures)
{
    qsort(measures->columns, measures->n_columns, sizeof *measures->columns, text_order);
}

const struct common_value *common_find(const struct common_list *list, uint32_t hash)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].hash == hash)
            return &list->items[i];
    }
    return NULL;
}

static json_t *share_to_json(uint16_t count, uint16_t of)
{
    return count == 0 ? json_integer(0) : json_real(round(1e4 * count / of) / 1e4);
}

static int add_quantiles(json_t *json, const struct column_measures *column, const int64_t *origin)
{
    static const size_t shown[] = {2, 6, MEDIAN, 16, 20};
    bool is_offset = column->kind == VALUES_TIME && origin;
    const char *prefix = is_offset ? "offset_" : column->kind >= VALUES_TEXT ? "length_" : "";
    int failed = 0;
    for (size_t i = 0; i < DQ_COUNT(shown); i++) {
        char name[32];
        double value = column->quantiles[shown[i]] - (is_offset ? (double)*origin : 0);
        bool is_whole = fabs(value) < 1e15 && value == trunc(value);
        snprintf(name, sizeof name, "%sp%02ld", prefix, lround(100 * quantile_rank(shown[i])));
        failed |= json_object_set_new(
            json, name, is_whole ? json_integer((json_int_t)value) : json_real(value));
    }
    return failed;
}

static int add_common(json_t *json, const struct column_measures *column)
{
    enum { MOST_SHOWN = 8 };
    struct buffer name = {0};
    int failed = 0;
    for (size_t i = 0; i < DQ_MIN(column->values.count, MOST_SHOWN); i++) {
        const struct common_value *value = &column->values.items[i];
        name.size = 0;
        buffer_puts(&name, "share:");
        buffer_append(&name, value->text.data, value->text.size);
        failed |= json_object_set_new_nocheck(json, buffer_text(&name),
                                              share_to_json(value->count, column->sampled));
    }
    failed |= name.failed;
    buffer_free(&name);
    return failed;
}

static json_t *column_to_json(const struct column_measures *column, const int64_t *origin)
{
    json_t *json = json_pack("{so}", "distinct", count_to_json(column->distinct));
    int failed = add_common(json, column);
    for (size_t i = 0; i < TRAIT_COUNT && column->sampled > 0; i++) {
        if (trait_rows[i].kind == column->kind)
            failed |= json_object_set_new(json, trait_rows[i].measure,
                                          share_to_json(column->traits[i], column->sampled));
    }
    if (column->has_quantiles)
        failed |= add_quantiles(json, column, origin);
    if (!failed)
        return json_pack("[oo]", dq_json_from_text(column->name), json);
    json_decref(json);
    return NULL;
}

json_t *measures_to_json(const struct measures *measures, const int64_t *origin)
{
    json_t *json = json_pack("[[n{so}]]", "repeated_rows", count_to_json(measures->repeated_rows));
    for (size_t i = 0; i < measures->n_columns; i++) {
        if (measures->columns[i].distinct != COUNT_UNKNOWN &&
            json_array_append_new(json, column_to_json(&measures->columns[i], origin)) != 0) {
            json_decref(json);
            return NULL;
        }
    }
    return json;
}
