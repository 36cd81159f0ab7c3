/* The report of a pandera schema: each failure under pandera's name for the check, and its reason
 * code. */
#include "engine/dialects/pandera_check.h"
#include "engine/dialects/report.h"
#include "engine/dialects/translate.h"
#include "model/run/rule_match.h"

/* Checks that pandera makes of a schema's options. `column` tells the two kinds of `unique` apart.
 */
static const struct option_check {
    const char *rule, *check, *reason_code;
    bool column;
} option_checks[] = {
    {"missing", "column_in_dataframe", "COLUMN_NOT_IN_DATAFRAME", true},
    {"extra", "column_in_schema", "COLUMN_NOT_IN_SCHEMA", true},
    {"column_order", "column_ordered", "COLUMN_NOT_ORDERED", false},
    {"index_levels", "index_levels", "MISMATCH_INDEX", false},
    {"nullability", "not_nullable", "SERIES_CONTAINS_NULLS", true},
    {"unique", "field_uniqueness", "SERIES_CONTAINS_DUPLICATES", true},
    {"unique", "multiple_fields_uniqueness", "DUPLICATES", false},
};

/* The entry that names the column; else the schema's one pattern, which must have found it. */
static const json_t *declared_column(const struct run *run, const char *name)
{
    size_t i = 0, patterns = 0;
    const json_t *column = NULL, *pattern = NULL;
    json_array_foreach (dq_json_member(run->schema, "columns"), i, column) {
        if (dq_json_is_word(dq_json_member(column, "name"), name))
            return column;
        if (dq_json_member(column, "pattern")) {
            pattern = column;
            patterns++;
        }
    }
    return patterns == 1 ? pattern : NULL;
}

/* The check as `owner`, a column or the schema, has it written. */
static const json_t *written_check(const struct run *run, const struct rule_result *rule,
                                   const json_t *owner)
{
    struct bytes stem = rule_stem(rule->id), name = stem;
    size_t earlier = 0, i = 0;
    bytes_skip(&name, rule->column ? strlen(rule->column) + 1 : 0);
    for (const struct rule_result *other = run->rules; other < rule; other++)
        earlier += bytes_equal(rule_stem(other->id), stem);
    const json_t *check = NULL;
    json_array_foreach (dq_json_member(owner, "checks"), i, check) {
        const json_t *own = either_member(check, "name", "rule");
        if (dq_json_is_text(own) && bytes_equal(dq_json_bytes(own), name) && earlier-- == 0)
            return check;
    }
    return NULL;
}

/* A definition holds a time as an object of nanoseconds, which is not for people. */
static bool holds_time(const json_t *params)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)params, key, value) {
        if (json_is_object(value) || json_is_object(json_array_get(value, 0)))
            return true;
    }
    return false;
}

static const char *name_dtype(struct buffer *out, const struct rule_result *rule,
                              const json_t *column)
{
    const json_t *spelled = dq_json_member(dq_json_member(column, "meta"), "dtype");
    bool coerced = rule->failed != COUNT_UNKNOWN && dq_json_member(rule->definition, "cast");
    buffer_puts(out, coerced ? "coerce_dtype('" : "dtype('");
    dq_json_write_plain(out, spelled ? spelled : dq_json_member(rule->definition, "type"));
    buffer_puts(out, "')");
    return coerced ? "DATATYPE_COERCION" : "WRONG_DATATYPE";
}

/* Writes the check's name and returns its reason code. */
static const char *name_check(struct buffer *out, const struct run *run,
                              const struct rule_result *rule)
{
    const json_t *column = rule->column ? declared_column(run, rule->column) : NULL;
    const char *name = dq_json_text(dq_json_member(rule->definition, "rule"));
    name = name ? name : "";
    if (strcmp(name, "dtype") == 0)
        return name_dtype(out, rule, column);
    if (strcmp(name, "missing") == 0 && dq_json_member(column, "pattern")) {
        buffer_printf(out, "no_regex_column_match('%s')", rule->column);
        return "INVALID_COLUMN_NAME";
    }
    if (strcmp(name, "missing") == 0 &&
        json_is_true(dq_json_member(run->schema, "add_missing_columns"))) {
        buffer_puts(out, "add_missing_has_default");
        return "ADD_MISSING_COLUMN_NO_DEFAULT";
    }
    for (size_t i = 0; i < DQ_COUNT(option_checks); i++) {
        const struct option_check *option = &option_checks[i];
        if (strcmp(name, option->rule) == 0 && option->column == (rule->column != NULL)) {
            buffer_puts(out, option->check);
            return option->reason_code;
        }
    }
    const json_t *written = written_check(run, rule, rule->column ? column : run->schema);
    const char *own_text = dq_json_text(dq_json_member(dq_json_member(written, "meta"), "error"));
    const struct pandera_check *check = pandera_check_find(bytes_of(name));
    const json_t *params = written ? written : dq_json_member(rule->definition, "params");
    const json_t *type = dq_json_member(column, "type");
    if (own_text)
        buffer_puts(out, own_text);
    else if (check && (written || !holds_time(params)))
        pandera_check_format(out, check, params, dq_json_text(type));
    else
        buffer_puts(out, rule->id + (rule->column ? strlen(rule->column) + 1 : 0));
    return rule->reason && rule->failed == COUNT_UNKNOWN ? "CHECK_ERROR" : "DATAFRAME_CHECK";
}

void report_pandera_check(struct buffer *out, const struct run *run, const struct rule_result *rule)
{
    name_check(out, run, rule);
}

static void write_failure(struct buffer *out, const struct run *run, const struct rule_result *rule)
{
    buffer_puts(out, "\n - ");
    if (rule->column)
        buffer_printf(out, "Column '%s': ", rule->column);
    const char *reason_code = name_check(out, run, rule);
    buffer_puts(out, " failed");
    if (rule->failed != COUNT_UNKNOWN) {
        buffer_printf(out, " for %s row%s", format_count(rule->failed).text,
                      rule->failed == 1 ? "" : "s");
    } else if (dq_json_is_text(rule->observed)) {
        buffer_printf(out, ", got %s", dq_json_text(rule->observed));
    }
    buffer_printf(out, " [%s]", reason_code);
}

void report_pandera(struct buffer *out, const struct run *run)
{
    size_t failures = 0;
    for (size_t i = 0; i < run->n_rules; i++)
        failures += run->rules[i].status == RULE_FAILED;
    const char *name = dq_json_text(dq_json_member(run->schema, "name"));
    buffer_printf(out, "%zu check%s failed", failures, failures == 1 ? "" : "s");
    if (name)
        buffer_printf(out, " for schema '%s'", name);
    buffer_putc(out, ':');
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].status == RULE_FAILED)
            write_failure(out, run, &run->rules[i]);
    }
}
