#include "model/run/rule_match.h"

#include "model/base/hash.h"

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

/* What two rules must share. */
enum likeness { SAME_DEFINITION = 1, SAME_ID = 2 };

/* Whether it is unmatched, and has all that `likeness` compares. */
static bool may_match(const struct rule_identity *rule, enum likeness likeness)
{
    return rule->match == NO_MATCH && (rule->definition != 0 || !(likeness & SAME_DEFINITION)) &&
           (rule->id || !(likeness & SAME_ID));
}

static bool can_pair(const struct rule_identity *before, const struct rule_identity *after,
                     enum likeness likeness)
{
    return may_match(before, likeness) &&
           (before->definition == after->definition || !(likeness & SAME_DEFINITION)) &&
           (!(likeness & SAME_ID) || strcmp(before->id, after->id) == 0);
}

static size_t bucket_of(const struct rule_identity *rule, enum likeness likeness, size_t buckets)
{
    return (likeness & SAME_ID ? hash_bytes(bytes_of(rule->id)) : hash_mix(rule->definition)) %
           buckets;
}

/* Each bucket lists its rules in their order. */
static void fill_buckets(struct rule_identity *rules, size_t count, enum likeness likeness)
{
    for (size_t i = 0; i < count; i++)
        rules[i].first_in_bucket = NO_MATCH;
    for (size_t i = count; i-- > 0;) {
        if (!may_match(&rules[i], likeness))
            continue;
        size_t *first = &rules[bucket_of(&rules[i], likeness, count)].first_in_bucket;
        rules[i].next_in_bucket = *first;
        *first = i;
    }
}

/* The first that is like `rule` from `start` on, or else the first of all. */
static size_t find_alike(const struct rule_identity *rules, size_t count, size_t start,
                         const struct rule_identity *rule, enum likeness likeness)
{
    if (start < count && can_pair(&rules[start], rule, likeness))
        return start;
    size_t found = NO_MATCH;
    for (size_t i = rules[bucket_of(rule, likeness, count)].first_in_bucket; i != NO_MATCH;
         i = rules[i].next_in_bucket) {
        if (!can_pair(&rules[i], rule, likeness))
            continue;
        if (i >= start)
            return i;
        found = DQ_MIN(found, i);
    }
    return found;
}

/* Rules mostly keep their order, so each search starts after the last match. */
static void match_alike(struct rule_identity *before, size_t n_before, struct rule_identity *after,
                        size_t n_after, enum likeness likeness)
{
    fill_buckets(before, n_before, likeness);
    for (size_t a = 0, start = 0; n_before > 0 && a < n_after; a++) {
        if (!may_match(&after[a], likeness))
            continue;
        size_t b = after[a].match = find_alike(before, n_before, start, &after[a], likeness);
        if (b != NO_MATCH) {
            before[b].match = a;
            start = b + 1;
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
    match_alike(before, n_before, after, n_after, SAME_DEFINITION | SAME_ID);
    match_alike(before, n_before, after, n_after, SAME_DEFINITION);
    match_alike(before, n_before, after, n_after, SAME_ID);
}

bool definitions_differ(uint64_t a, uint64_t b)
{
    return a != 0 && b != 0 && a != b;
}
