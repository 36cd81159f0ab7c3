/* A comparison in words and as JSON. */
#include "model/triage/compare.h"

const char *change_name(enum change change)
{
    static const char *const names[] = {"new",   "worse",     "rule_changed", "improved",
                                        "fixed", "unchanged", "not_compared"};
    return names[change];
}

const char *change_words(const struct rule_change *rule)
{
    if (rule->change == CHANGE_NOT_COMPARED)
        return "not compared";
    if (rule->change != CHANGE_RULE_CHANGED)
        return change_name(rule->change);
    return !rule->sides[0].exists   ? "rule added"
           : !rule->sides[1].exists ? "rule removed"
                                    : "rule changed";
}

void rule_change_describe_side(struct buffer *out, const struct rule_change *rule, size_t side)
{
    const struct rule_presence *presence = &rule->sides[side];
    int64_t rows = side ? rule->failed_after : rule->failed_before;
    int64_t broken = presence->failed ? presence->failed : presence->warned;
    if (!presence->ran)
        buffer_puts(out, presence->exists ? "skipped" : "-");
    else if (rows != COUNT_UNKNOWN)
        buffer_printf(out, "%s%s", format_count(rows).text, presence->is_partial ? "+" : "");
    else if (broken == 0)
        buffer_puts(out, "passed");
    else
        buffer_printf(out, "%s%s%s", rule->before || rule->after ? "" : format_count(broken).text,
                      rule->before || rule->after ? "" : " ",
                      presence->failed ? "failed" : "warned");
}

const char *fate_name(enum fate fate)
{
    static const char *const names[] = {"fixed", "still_failing", "fails_another_rule", "gone",
                                        "newly_failing"};
    return names[fate];
}

static void describe_count(struct buffer *out, int64_t count)
{
    buffer_puts(out, count == COUNT_UNKNOWN ? "?" : format_count(count).text);
}

static void describe_counts(struct buffer *out, int64_t before, int64_t after, const char *arrow)
{
    describe_count(out, before);
    buffer_printf(out, " %s ", arrow);
    describe_count(out, after);
}

void comparison_describe(struct buffer *out, const struct comparison *comparison, const char *arrow)
{
    static const char *const data[] = {"Same data", "Data changed", "Data may have changed"};
    static const char *const schema[] = {"same schema", "schema changed", "schema unknown"};
    int64_t before = comparison->rows_before, after = comparison->rows_after;
    if (comparison->pairs > 1)
        buffer_printf(out, "%s partitions. ", format_count((int64_t)comparison->pairs).text);
    buffer_printf(out, "%s%s%s, %s. Rows ", data[comparison->data_changed],
                  comparison->filter_changed ? ", filter changed" : "",
                  comparison->lookups_changed ? ", lookup table changed" : "",
                  schema[comparison->schema_changed]);
    describe_counts(out, before, after, arrow);
    if (before != COUNT_UNKNOWN && after != COUNT_UNKNOWN && before != after)
        buffer_printf(out, " (%s%s)", after > before ? "+" : "", format_count(after - before).text);
}

static void describe_bound(struct buffer *out, const char *name, const json_t *before,
                           const json_t *after, const char *arrow)
{
    if (before == after || json_equal(before, after))
        return;
    buffer_printf(out, "%s ", name);
    dq_json_write_plain(out, before);
    buffer_printf(out, " %s ", arrow);
    dq_json_write_plain(out, after);
    buffer_puts(out, ", ");
}

void column_change_describe(struct buffer *out, const struct column_change *column,
                            const char *arrow)
{
    const struct column_profile *before = column->before, *after = column->after;
    if (!before || !after) {
        buffer_puts(out, after ? "added" : "removed");
        return;
    }
    if (column->shift)
        buffer_printf(out, "%s%s", column->shift, column->shows_bounds ? "; " : "");
    if (!column->shows_bounds)
        return;
    if (before->type && after->type && strcmp(before->type, after->type) != 0)
        buffer_printf(out, "type %s %s %s, ", before->type, arrow, after->type);
    describe_bound(out, "min", before->min, after->min, arrow);
    describe_bound(out, "max", before->max, after->max, arrow);
    buffer_puts(out, "nulls ");
    describe_counts(out, before->nulls, after->nulls, arrow);
}

void fate_describe(struct buffer *out, const struct rule_change *rule, enum fate fate)
{
    const struct fate_count *keys = &rule->fates[fate];
    if (!rule->has_fates)
        buffer_puts(out, "-");
    else if (keys->open_ended && keys->count == 0)
        buffer_puts(out, "?");
    else
        buffer_printf(out, "%s%s", format_count(keys->count).text, keys->open_ended ? "+" : "");
}

/* A count that is only a lower bound is null, and the bound is under "at_least". */
static json_t *fates_to_json(const struct rule_change *rule)
{
    if (!rule->has_fates)
        return json_null();
    json_t *json = json_object(), *bounds = json_object();
    int failed = 0;
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        const struct fate_count *keys = &rule->fates[fate];
        failed |= json_object_set_new(
            json, fate_name(fate), count_to_json(keys->open_ended ? COUNT_UNKNOWN : keys->count));
        if (keys->open_ended)
            failed |= json_object_set_new(bounds, fate_name(fate), json_integer(keys->count));
    }
    if (json_object_size(bounds) > 0)
        failed |= json_object_set(json, "at_least", bounds);
    json_decref(bounds);
    if (!failed)
        return json;
    json_decref(json);
    return NULL;
}

static json_t *rule_change_to_json(const struct rule_change *rule)
{
    return json_pack("{so ss so so so}", "id", dq_json_from_text(rule->id), "change",
                     change_name(rule->change), "before", count_to_json(rule->failed_before),
                     "after", count_to_json(rule->failed_after), "rows", fates_to_json(rule));
}

static json_t *profile_to_json(const struct column_profile *column)
{
    if (!column)
        return json_null();
    return json_pack("{so so sO? sO?}", "type", dq_json_from_text(column->type), "nulls",
                     count_to_json(column->nulls), "min", column->min, "max", column->max);
}

static json_t *column_change_to_json(const struct column_change *column)
{
    return json_pack("{so so so so}", "name", dq_json_from_text(column->name), "change",
                     dq_json_from_text(column->shift), "before", profile_to_json(column->before),
                     "after", profile_to_json(column->after));
}

static json_t *answer_to_json(enum answer answer)
{
    return answer == ANSWER_UNKNOWN ? json_null() : json_boolean(answer == ANSWER_YES);
}

static json_t *run_id_to_json(const struct run *run)
{
    return run ? json_integer(run->id) : json_null();
}

json_t *comparison_to_json(const struct comparison *comparison)
{
    json_t *rules = json_array(), *columns = json_array();
    for (size_t i = 0; i < comparison->n_rules; i++)
        dq_json_collect(&rules, rule_change_to_json(&comparison->rules[i]));
    for (size_t i = 0; i < comparison->n_columns; i++)
        dq_json_collect(&columns, column_change_to_json(&comparison->columns[i]));
    return json_pack("{so so so sb sb so s{so so} so so sO}", "before",
                     run_id_to_json(comparison->before), "after", run_id_to_json(comparison->after),
                     "data_changed", answer_to_json(comparison->data_changed), "filter_changed",
                     comparison->filter_changed, "lookups_changed", comparison->lookups_changed,
                     "schema_changed", answer_to_json(comparison->schema_changed), "rows", "before",
                     count_to_json(comparison->rows_before), "after",
                     count_to_json(comparison->rows_after), "rules", rules, "columns", columns,
                     "notes", comparison->notes);
}
