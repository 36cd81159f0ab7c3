/* An expectation's kwargs are the parameters of the entry of the same name in
 * engine/rules/packs/great_expectations.json. */
#include "engine/dialects/gx.h"

#include <math.h>

#include "engine/dialects/translate.h"
#include "model/base/arena.h"

struct gx_translation {
    struct arena arena;
    const struct gx_suite *suite;
    const json_t *expectation;
    const char *type;
    int version;
    json_t *check;
    const char *skip; /* why it cannot be run */
    struct dq_error *err;
};

/* --- Expectations whose number of terms depends on their kwargs, and so have no one template */

static void write_column(struct buffer *out, const json_t *check)
{
    gx_write_name(out, dq_json_bytes(dq_json_member(check, "column")));
}

/* Replaces `rule` and its parameters by a named expression. */
static dq_status become_expression(struct gx_translation *t, const char *const *params,
                                   struct buffer *test)
{
    json_object_del(t->check, "rule");
    for (; *params; params++)
        json_object_del(t->check, *params);
    DQ_TRY(dq_json_put(t->check, "expr", dq_json_from_buffer(test), t->err));
    return dq_json_put(t->check, "name", json_string(t->type), t->err);
}

/* A quantile may miss the end of its range by one part in 10,000. */
static void write_range_end(struct buffer *test, const char *quantile, const json_t *end, int side)
{
    double bound = dq_json_to_double(end);
    if (!isfinite(bound))
        return;
    buffer_printf(test, " AND %s %s ", quantile, side < 0 ? ">=" : "<=");
    format_double(test, bound + side * (1e-8 + 1e-4 * fabs(bound)));
}

static bool is_range(const json_t *range)
{
    const json_t *low = json_array_get(range, 0), *high = json_array_get(range, 1);
    return json_array_size(range) == 2 && (json_is_null(low) || dq_json_is_numeric(low)) &&
           (json_is_null(high) || dq_json_is_numeric(high));
}

static json_t *describe_quantiles(const json_t *quantiles, const json_t *ranges)
{
    struct buffer words = {0};
    buffer_puts(&words, "quantiles ");
    gx_write_value(&words, quantiles);
    buffer_puts(&words, " within ");
    gx_write_value(&words, ranges);
    return dq_json_from_buffer(&words);
}

static dq_status expand_quantiles(struct gx_translation *t)
{
    static const char *const params[] = {"quantile_ranges", "allow_relative_error", NULL};
    const json_t *given = dq_json_member(t->check, params[0]);
    const json_t *quantiles = dq_json_member(given, "quantiles");
    const json_t *ranges = dq_json_member(given, "value_ranges");
    const json_t *method = dq_json_member(t->check, params[1]);
    bool is_nearest = !dq_json_is_text(method) || strcmp(dq_json_text(method), "nearest") == 0;
    size_t count = json_array_size(quantiles);
    bool is_valid = count > 0 && count == json_array_size(ranges);
    for (size_t i = 0; is_valid && i < count; i++)
        is_valid =
            dq_json_is_numeric(json_array_get(quantiles, i)) && is_range(json_array_get(ranges, i));
    if (!is_valid)
        return dq_fail(t->err, "'quantile_ranges' must hold 'quantiles', and for each one a "
                               "[low, high] of numbers or nulls in 'value_ranges'");
    DQ_TRY(dq_json_put(t->check, "expects", describe_quantiles(quantiles, ranges), t->err));
    struct buffer test = {0}, observed = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_puts(&observed, i ? ", " : "[");
        size_t start = observed.size;
        buffer_puts(&observed, "quantile(");
        write_column(&observed, t->check);
        buffer_puts(&observed, ", ");
        gx_write_value(&observed, json_array_get(quantiles, i));
        buffer_puts(&observed, is_nearest ? ", 'nearest_even'" : ", ");
        if (!is_nearest)
            gx_write_value(&observed, method);
        buffer_putc(&observed, ')');
        const char *quantile = observed.failed ? "" : buffer_text(&observed) + start;
        buffer_printf(&test, "%snan_to_null(%s) IS NOT NULL", i ? " AND " : "", quantile);
        write_range_end(&test, quantile, json_array_get(json_array_get(ranges, i), 0), -1);
        write_range_end(&test, quantile, json_array_get(json_array_get(ranges, i), 1), 1);
    }
    buffer_putc(&observed, ']');
    json_t *observed_text = arena_keep(&t->arena, dq_json_from_buffer(&observed));
    DQ_TRY(become_expression(t, params, &test));
    return dq_json_put(t->check, "observed", json_incref(observed_text), t->err);
}

static dq_status expand_like(struct gx_translation *t)
{
    static const char *const params[] = {
        "like_pattern", "like_pattern_list", "match_on", "escape", NULL,
    };
    const json_t *one = dq_json_member(t->check, params[0]),
                 *list = dq_json_member(t->check, params[1]);
    const char *match_on = dq_json_text(dq_json_member(t->check, params[2]));
    const json_t *escape = dq_json_member(t->check, params[3]);
    bool negated = strstr(t->type, "_not_") != NULL;
    bool needs_all = negated || (match_on && strcmp(match_on, "all") == 0);
    size_t count = one ? 1 : json_array_size(list);
    if (count == 0)
        return dq_fail(t->err, "give a '%s'", params[strstr(t->type, "_list") != NULL]);
    DQ_TRY(dq_json_put(t->check, "nulls", json_string("skip"), t->err));
    struct buffer test = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_puts(&test, i == 0 ? "" : needs_all ? " AND " : " OR ");
        write_column(&test, t->check);
        buffer_puts(&test, negated ? " NOT LIKE " : " LIKE ");
        gx_write_value(&test, one ? one : json_array_get(list, i));
        buffer_puts(&test, escape ? " ESCAPE " : "");
        if (escape)
            gx_write_value(&test, escape);
    }
    return become_expression(t, params, &test);
}

/* --- What changed between releases. A suite leaves out the kwargs that have their default. */

static dq_status default_exact_match(struct gx_translation *t)
{
    const json_t *kwargs = dq_json_member(t->expectation, "kwargs");
    bool lax_release = t->version >= VERSION(1, 0, 0) && t->version < VERSION(1, 2, 6);
    const json_t *given = json_object_get(kwargs, "exact_match");
    if (given ? json_is_null(given) : lax_release)
        return dq_json_put(t->check, "exact_match", json_false(), t->err);
    return DQ_OK;
}

static dq_status judge_undefined_scores(struct gx_translation *t)
{
    if (t->version >= VERSION(1, 23, 0))
        return DQ_OK;
    return dq_json_put(t->check, "undefined_fails", json_true(), t->err);
}

static dq_status judge_empty_set(struct gx_translation *t)
{
    const json_t *set = dq_json_member(t->check, "value_set");
    if (t->version < VERSION(1, 13, 0) && json_is_array(set) && json_array_size(set) == 0)
        json_object_del(t->check, "value_set");
    return DQ_OK;
}

/* --- The core expectations */

#define NEEDS_DATABASE "it queries the suite's own database"

enum expectation_shape {
    ROWS,      /* takes `mostly` and a row condition */
    AGGREGATE, /* takes a row condition */
    STRUCTURE, /* takes neither */
};

static const struct core_expectation {
    const char *type;
    enum expectation_shape shape;
    dq_status (*adjust)(struct gx_translation *t);
    const char *skip;
} core[] = {
    {"expect_column_values_to_not_be_null", .shape = ROWS},
    {"expect_column_values_to_be_null", .shape = ROWS},
    {"expect_column_values_to_be_between", .shape = ROWS},
    {"expect_column_values_to_be_in_set", .shape = ROWS},
    {"expect_column_values_to_not_be_in_set", .shape = ROWS},
    {"expect_column_values_to_be_unique", .shape = ROWS},
    {"expect_column_values_to_be_increasing", .shape = ROWS},
    {"expect_column_values_to_be_decreasing", .shape = ROWS},
    {"expect_column_values_to_match_regex", .shape = ROWS},
    {"expect_column_values_to_not_match_regex", .shape = ROWS},
    {"expect_column_values_to_match_regex_list", .shape = ROWS},
    {"expect_column_values_to_not_match_regex_list", .shape = ROWS},
    {"expect_column_value_lengths_to_equal", .shape = ROWS},
    {"expect_column_value_lengths_to_be_between", .shape = ROWS},
    {"expect_column_values_to_match_strftime_format", .shape = ROWS},
    {"expect_column_values_to_be_json_parseable", .shape = ROWS},
    {"expect_column_value_z_scores_to_be_less_than", .shape = ROWS,
     .adjust = judge_undefined_scores},
    {"expect_column_values_to_not_be_outliers", .shape = ROWS},
    {"expect_column_values_to_be_of_type", .shape = ROWS},
    {"expect_column_values_to_be_in_type_list", .shape = ROWS},
    {"expect_column_type_to_be", .shape = STRUCTURE},
    {"expect_column_to_exist", .shape = STRUCTURE},
    {"expect_column_pair_values_to_be_equal", .shape = ROWS},
    {"expect_column_pair_values_a_to_be_greater_than_b", .shape = ROWS},
    {"expect_column_pair_values_to_be_in_set", .shape = ROWS},
    {"expect_compound_columns_to_be_unique", .shape = ROWS},
    {"expect_select_column_values_to_be_unique_within_record", .shape = ROWS},
    {"expect_multicolumn_values_to_be_equal", .shape = ROWS},
    {"expect_multicolumn_sum_to_equal", .shape = ROWS},
    {"expect_column_min_to_be_between", .shape = AGGREGATE},
    {"expect_column_max_to_be_between", .shape = AGGREGATE},
    {"expect_column_mean_to_be_between", .shape = AGGREGATE},
    {"expect_column_median_to_be_between", .shape = AGGREGATE},
    {"expect_column_stdev_to_be_between", .shape = AGGREGATE},
    {"expect_column_sum_to_be_between", .shape = AGGREGATE},
    {"expect_column_unique_value_count_to_be_between", .shape = AGGREGATE},
    {"expect_column_proportion_of_unique_values_to_be_between", .shape = AGGREGATE},
    {"expect_column_proportion_of_non_null_values_to_be_between", .shape = AGGREGATE},
    {"expect_column_distinct_values_to_be_in_set", .shape = AGGREGATE, .adjust = judge_empty_set},
    {"expect_column_distinct_values_to_contain_set", .shape = AGGREGATE},
    {"expect_column_distinct_values_to_equal_set", .shape = AGGREGATE},
    {"expect_column_most_common_value_to_be_in_set", .shape = AGGREGATE},
    {"expect_table_row_count_to_equal", .shape = AGGREGATE},
    {"expect_table_row_count_to_be_between", .shape = AGGREGATE},
    {"expect_table_column_count_to_equal", .shape = STRUCTURE},
    {"expect_table_column_count_to_be_between", .shape = STRUCTURE},
    {"expect_table_columns_to_match_ordered_list", .shape = STRUCTURE},
    {"expect_table_columns_to_match_set", .shape = STRUCTURE, .adjust = default_exact_match},
    {"expect_column_quantile_values_to_be_between", .shape = AGGREGATE, .adjust = expand_quantiles},
    {"expect_column_values_to_match_like_pattern", .shape = ROWS, .adjust = expand_like},
    {"expect_column_values_to_match_like_pattern_list", .shape = ROWS, .adjust = expand_like},
    {"expect_column_values_to_not_match_like_pattern", .shape = ROWS, .adjust = expand_like},
    {"expect_column_values_to_not_match_like_pattern_list", .shape = ROWS, .adjust = expand_like},
    {"expect_column_values_to_be_dateutil_parseable", .skip = "it needs Python's dateutil"},
    {"expect_column_values_to_match_json_schema", .skip = "JSON Schema is not implemented"},
    {"expect_column_kl_divergence_to_be_less_than", .skip = "KL divergence is not implemented"},
    {"expect_table_row_count_to_equal_other_table", .skip = NEEDS_DATABASE},
    {"expect_query_results_to_match_comparison", .skip = NEEDS_DATABASE},
    {"unexpected_rows_expectation", .skip = NEEDS_DATABASE},
};

static dq_status find_core(struct gx_translation *t, const struct core_expectation **out)
{
    static const struct core_expectation custom = {
        .skip = "it is not a core expectation, so its code is in Python"};
    struct nearest nearest = {.typed = t->type};
    for (*out = core; *out < core + DQ_COUNT(core); ++*out) {
        if (strcmp((*out)->type, t->type) == 0)
            return DQ_OK;
    }
    for (size_t i = 0; i < DQ_COUNT(core); i++)
        nearest_offer(&nearest, core[i].type);
    *out = &custom;
    return nearest_is_slip(&nearest) ? nearest_fail(&nearest, "expectation", t->err) : DQ_OK;
}

/* --- One expectation */

/* {"$PARAMETER": name} is replaced by its value. In 0.x the name may be an expression. */
static dq_status resolve(struct gx_translation *t, json_t **value)
{
    const char *name = dq_json_text(dq_json_member(*value, "$PARAMETER"));
    if (!name)
        return DQ_OK;
    const char *own_key = arena_printf(&t->arena, "$PARAMETER.%s", name);
    if (!own_key)
        return dq_no_memory(t->err);
    json_t *found = json_object_get(t->suite->parameters, name);
    *value = found ? found : json_object_get(*value, own_key);
    if (*value)
        return DQ_OK;
    if (!strpbrk(name, "(:+*/ "))
        return dq_fail(t->err,
                       "the parameter '%s' has no value; add it to the suite's "
                       "'suite_parameters'",
                       name);
    t->skip = "a $PARAMETER is an expression for Python to work out";
    *value = json_null();
    return DQ_OK;
}

static dq_status add_kwargs(struct gx_translation *t, enum expectation_shape shape)
{
    /* These shape the library's own result, or are read elsewhere. */
    static const char *const left_out[] = {
        "result_format",
        "include_config",
        "catch_exceptions",
        "batch_id",
        "meta",
        "id",
        "notes",
        "rendered_content",
        "windows",
        "auto",
        "profiler_config",
        "output_strftime_format",
        "allow_cross_type_comparisons",
        "parse_strings_as_datetimes",
        "library_metadata",
        "row_condition",
        "condition_parser",
        "severity",
        NULL,
    };
    json_t *kwargs = dq_json_member(t->expectation, "kwargs"), *value = NULL;
    const char *key = NULL;
    if (kwargs && !json_is_object(kwargs))
        return dq_fail(t->err, "'kwargs' must be an object");
    if (json_is_true(dq_json_member(kwargs, "parse_strings_as_datetimes")))
        t->skip = "parse_strings_as_datetimes needs Python's dateutil";
    json_object_foreach (kwargs, key, value) {
        if (is_among(key, left_out) || (shape != ROWS && strcmp(key, "mostly") == 0))
            continue;
        DQ_TRY(resolve(t, &value));
        if (!json_is_null(value))
            DQ_TRY(dq_json_put(t->check, key, json_incref(value), t->err));
    }
    return DQ_OK;
}

static dq_status add_condition(struct gx_translation *t)
{
    const json_t *kwargs = dq_json_member(t->expectation, "kwargs");
    const char *parser = dq_json_text(dq_json_member(kwargs, "condition_parser"));
    json_t *condition = dq_json_member(kwargs, "row_condition");
    DQ_TRY(resolve(t, &condition));
    if (!condition || json_is_null(condition) ||
        (dq_json_is_text(condition) && !*dq_json_text(condition)))
        return DQ_OK;
    if (parser && strcmp(parser, "spark") == 0) {
        t->skip = "its row_condition is Spark SQL";
        return DQ_OK;
    }
    struct buffer where = {0};
    bool unsupported = false;
    dq_status rc = gx_translate_condition(condition, &where, &unsupported, t->err);
    if (rc == DQ_OK)
        return dq_json_put(t->check, "where", dq_json_from_buffer(&where), t->err);
    buffer_free(&where);
    dq_error_prefix(t->err, unsupported ? "its row_condition cannot be run" : "row_condition");
    if (!unsupported)
        return rc;
    t->skip = arena_strdup(&t->arena, t->err->message);
    return t->skip ? DQ_OK : dq_no_memory(t->err);
}

static dq_status add_severity(struct gx_translation *t)
{
    static const char *const severities[] = {"critical", "warning", "info", NULL};
    const json_t *given = dq_json_member(t->expectation, "severity");
    given = given ? given : dq_json_member(dq_json_member(t->expectation, "kwargs"), "severity");
    const char *severity = given ? dq_json_text(given) : severities[0];
    if (!severity || !is_among(severity, severities))
        return dq_fail(t->err, "'severity' must be critical, warning or info");
    if (strcmp(severity, severities[0]) == 0)
        return DQ_OK;
    return dq_json_put(t->check, "severity", json_string("warn"), t->err);
}

const char *gx_type(const json_t *expectation)
{
    return dq_json_text(either_member(expectation, "type", "expectation_type"));
}

const char *gx_column(const json_t *expectation)
{
    return dq_json_text(dq_json_member(dq_json_member(expectation, "kwargs"), "column"));
}

static dq_status build_check(struct gx_translation *t)
{
    const struct core_expectation *known = NULL;
    if (!t->type)
        return dq_fail(t->err, "an expectation needs a 'type' and its 'kwargs'");
    DQ_TRY(find_core(t, &known));
    t->skip = known->skip;
    t->check = arena_keep(&t->arena, json_pack("{ss}", "rule", t->type));
    if (!t->check)
        return dq_no_memory(t->err);
    if (!t->skip)
        DQ_TRY(add_kwargs(t, known->shape));
    if (!t->skip && known->shape != STRUCTURE)
        DQ_TRY(add_condition(t));
    if (!t->skip && known->adjust)
        DQ_TRY(known->adjust(t));
    if (t->skip) {
        json_t *skipped = json_pack("{ss ss}", "name", t->type, "skip", t->skip);
        if (!(t->check = arena_keep(&t->arena, skipped)) ||
            !dq_json_put_text(skipped, "column", gx_column(t->expectation)))
            return dq_no_memory(t->err);
    }
    DQ_TRY(add_severity(t));
    return translate_copy(t->check, t->expectation, "description", t->err);
}

dq_status gx_translate_expectation(const struct gx_suite *suite, const json_t *expectation,
                                   json_t **check, struct dq_error *err)
{
    struct gx_translation t = {.suite = suite,
                               .expectation = expectation,
                               .type = gx_type(expectation),
                               .version = translate_version(suite->version),
                               .err = err};
    if (t.version == VERSION_CURRENT && dq_json_member(expectation, "expectation_type"))
        t.version = VERSION(0, 18, 0);
    dq_status rc = build_check(&t);
    *check = rc == DQ_OK ? json_incref(t.check) : NULL;
    arena_free(&t.arena);
    return rc;
}

void gx_rule_id(struct buffer *out, const json_t *expectation)
{
    const char *column = gx_column(expectation), *type = gx_type(expectation);
    buffer_printf(out, "%s%s%s", column ? column : "", column ? "|" : "", type ? type : "");
}
