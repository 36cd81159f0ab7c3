/* What a recorded rule is about, as its id and its definition tell. */
#include "model/run/rule_match.h"

static bool is_named(const char *id, const char *name)
{
    const char *bar = strrchr(id, '|');
    return bar && strcmp(bar + 1, name) == 0;
}

bool rule_is_extra_column(const char *id)
{
    return is_named(id, "extra");
}

bool rule_is_missing_column(const char *id)
{
    return is_named(id, "missing");
}

bool rule_is_cast(const char *id)
{
    return is_named(id, "dtype");
}

bool run_forbids_extra_columns(const struct run *run)
{
    return dq_json_is_word(dq_json_member(run->schema, "extra_columns"), "fail");
}

struct bytes rule_id_column(const char *id)
{
    const char *bar = id ? strrchr(id, '|') : NULL;
    return bar ? (struct bytes){id, (size_t)(bar - id)} : (struct bytes){0};
}

struct bytes rule_stem(const char *id)
{
    size_t size = strlen(id), end = size;
    while (end > 0 && id[end - 1] >= '0' && id[end - 1] <= '9')
        end--;
    bool repeat = end < size && end >= 2 && memcmp(id + end - 2, "__", 2) == 0;
    return (struct bytes){id, repeat ? end - 2 : size};
}

bool rule_looks_back(const struct rule_result *rule)
{
    return dq_json_is_word(dq_json_member(rule->definition, "rule"), "unique_across_partitions") ||
           dq_json_is_word(dq_json_member(rule->definition, "primitive"), "new_key");
}

/* Whether the list has the name: first in a pair, or as a term's column. */
static bool is_listed(const json_t *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        item = json_is_array(item) ? json_array_get(item, 0) : dq_json_member(item, "column");
        if (dq_json_is_word(item, name))
            return true;
    }
    return false;
}

enum relevance column_relevance(const struct run *run, const struct rule_result *rule,
                                const char *column)
{
    if (is_listed(run->key, column))
        return RELEVANCE_KEY;
    if (rule_reads(rule, column))
        return RELEVANCE_RULE;
    bool in_cause = is_listed(rule->cause, column) || is_listed(rule->second_cause, column);
    return in_cause ? RELEVANCE_CAUSE : RELEVANCE_NONE;
}
