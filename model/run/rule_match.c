#include "model/run/rule_match.h"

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

struct rule_identity *rule_identities(struct arena *arena, const struct run *run)
{
    struct rule_identity *all = ARENA_NEW(arena, struct rule_identity, run->n_rules);
    for (size_t i = 0; all && i < run->n_rules; i++) {
        all[i].id = run->rules[i].id;
        all[i].definition = run->rules[i].definition_hash;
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

bool rule_is_extra_column(const char *id)
{
    const char *name = strrchr(id, '|');
    return text_equal(name, "|extra");
}

bool run_forbids_extra_columns(const struct run *run)
{
    return dq_json_is_word(dq_json_member(run->schema, "extra_columns"), "fail");
}

struct bytes rule_stem(const char *id)
{
    size_t size = strlen(id), end = size;
    while (end > 0 && id[end - 1] >= '0' && id[end - 1] <= '9')
        end--;
    bool repeat = end < size && end >= 2 && memcmp(id + end - 2, "__", 2) == 0;
    return (struct bytes){id, repeat ? end - 2 : size};
}
