#include "model/run/rule_match.h"

#include "model/base/hash.h"
#include "model/base/hash_index.h"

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

static uint64_t hash_of(const struct rule_identity *rule, enum likeness likeness)
{
    return likeness & SAME_ID ? hash_bytes(bytes_of(rule->id)) : rule->definition;
}

/* The first that is like `rule` from `start` on, or else the first of all. */
static size_t find_alike(const struct rule_identity *rules, const struct hash_index *index,
                         size_t start, const struct rule_identity *rule, enum likeness likeness)
{
    size_t found = NO_MATCH;
    hash_index_foreach (i, index, hash_of(rule, likeness)) {
        if (!can_pair(&rules[i], rule, likeness))
            continue;
        if (i >= start)
            return i;
        found = DQ_MIN(found, i);
    }
    return found;
}

/* Rules mostly keep their order, so each search starts after the last match. */
static bool match_alike(struct arena *arena, struct rule_identity *before, size_t n_before,
                        struct rule_identity *after, size_t n_after, enum likeness likeness)
{
    struct hash_index index;
    if (!hash_index_init(&index, arena, n_before))
        return false;
    for (size_t b = n_before; b-- > 0;) {
        if (may_match(&before[b], likeness))
            hash_index_add(&index, hash_of(&before[b], likeness), b);
    }
    for (size_t a = 0, start = 0; a < n_after; a++) {
        if (!may_match(&after[a], likeness))
            continue;
        bool is_next = start < n_before && can_pair(&before[start], &after[a], likeness);
        size_t b = is_next ? start : find_alike(before, &index, start, &after[a], likeness);
        after[a].match = b;
        if (b != NO_MATCH) {
            before[b].match = a;
            start = b + 1;
        }
    }
    return true;
}

dq_status rules_match(struct rule_identity *before, size_t n_before, struct rule_identity *after,
                      size_t n_after, struct dq_error *err)
{
    for (size_t i = 0; i < n_before; i++)
        before[i].match = NO_MATCH;
    for (size_t i = 0; i < n_after; i++)
        after[i].match = NO_MATCH;
    struct arena arena = {0};
    bool done = match_alike(&arena, before, n_before, after, n_after, SAME_DEFINITION | SAME_ID) &&
                match_alike(&arena, before, n_before, after, n_after, SAME_DEFINITION) &&
                match_alike(&arena, before, n_before, after, n_after, SAME_ID);
    arena_free(&arena);
    return done ? DQ_OK : dq_no_memory(err);
}

bool definitions_differ(uint64_t a, uint64_t b)
{
    return a != 0 && b != 0 && a != b;
}
