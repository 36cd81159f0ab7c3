#include "model/run/rule_match.h"

#include "model/base/hash.h"

typedef bool likeness(const struct rule_identity *a, const struct rule_identity *b);

static bool same_id(const struct rule_identity *a, const struct rule_identity *b)
{
    return a->id && b->id && strcmp(a->id, b->id) == 0;
}

static bool same_definition(const struct rule_identity *a, const struct rule_identity *b)
{
    return a->definition != 0 && a->definition == b->definition;
}

static bool same_both(const struct rule_identity *a, const struct rule_identity *b)
{
    return same_definition(a, b) && same_id(a, b);
}

/* What a schema does for the rules that may read any column, whose definitions name none. */
struct setting {
    uint64_t shaping; /* 0 if every column is as it was read */
    uint64_t columns;
};

static bool read_setting(const json_t *schema, struct setting *out)
{
    static const char *const keys[] = {"parse", "default", "format", "nan_is_null"};
    const json_t *columns = dq_json_member(schema, "columns");
    struct dq_error ignored;
    *out = (struct setting){0};
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i),
                     *pattern = dq_json_member(column, "pattern");
        uint64_t name =
            hash_bytes(dq_json_bytes(pattern ? pattern : dq_json_member(column, "name")));
        out->columns += name;
        for (size_t key = 0; key < DQ_COUNT(keys); key++) {
            const json_t *value = dq_json_member(column, keys[key]);
            uint64_t hash = 0;
            if (value && dq_json_hash(value, &hash, &ignored) != DQ_OK)
                return false;
            out->shaping += value ? hash_mix(name + hash + key) : 0;
        }
    }
    return true;
}

struct rule_identity *rule_identities(struct arena *arena, const struct run *run)
{
    struct setting setting;
    if (!read_setting(run->schema, &setting))
        return NULL;
    struct rule_identity *all = ARENA_NEW(arena, struct rule_identity, run->n_rules);
    for (size_t i = 0; all && i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        uint64_t definition = rule->definition_hash;
        if (dq_json_member(rule->definition, "each_column"))
            definition += setting.shaping + setting.columns;
        else if (dq_json_member(rule->definition, "sql"))
            definition += setting.shaping;
        all[i].id = rule->id;
        all[i].definition = rule->inapplicable ? hash_mix(definition) : definition;
    }
    return all;
}

/* Rules mostly keep their order, so each search starts after the last match. */
static void match_alike(struct rule_identity *before, size_t n_before, struct rule_identity *after,
                        size_t n_after, likeness *alike)
{
    size_t start = 0;
    for (size_t a = 0; a < n_after; a++) {
        for (size_t tried = 0; after[a].match == NO_MATCH && tried < n_before; tried++) {
            size_t b = (start + tried) % n_before;
            if (before[b].match == NO_MATCH && alike(&before[b], &after[a])) {
                before[b].match = a;
                after[a].match = b;
                start = b + 1;
            }
        }
    }
}

void rules_match(struct rule_identity *before, size_t n_before, struct rule_identity *after,
                 size_t n_after)
{
    for (size_t i = 0; i < n_before; i++)
        before[i].match = NO_MATCH;
    for (size_t i = 0; i < n_after; i++)
        after[i].match = NO_MATCH;
    match_alike(before, n_before, after, n_after, same_both);
    match_alike(before, n_before, after, n_after, same_definition);
    match_alike(before, n_before, after, n_after, same_id);
}

bool definitions_differ(uint64_t a, uint64_t b)
{
    return a != 0 && b != 0 && a != b;
}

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
