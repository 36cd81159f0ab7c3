/* Which of the keys that failed a rule in the previous run went away unrepaired. */
#include "engine/execute/evidence/collector.h"
#include "model/run/rule_match.h"

/* Of the rule's keys, those that it is still owed. */
static size_t owed_keys(const struct rule_result *rule, const struct key_set *sets[2])
{
    static const struct key_set none;
    sets[0] = rule->evidence && rule->status == RULE_FAILED ? &rule->evidence->keys : &none;
    sets[1] = rule->evidence ? &rule->evidence->lost : &none;
    return sets[0]->count + sets[1]->count;
}

/* An object whose keys are the columns of the rules that are owed keys. */
static dq_status name_owed_columns(const struct run *previous, json_t *names, struct dq_error *err)
{
    for (size_t i = 0; i < previous->n_rules; i++) {
        const struct rule_result *rule = &previous->rules[i];
        const struct key_set *sets[2];
        for (size_t j = 0; owed_keys(rule, sets) > 0 && j < json_array_size(rule->columns); j++) {
            const char *name = dq_json_text(json_array_get(rule->columns, j));
            DQ_TRY(name ? dq_json_put(names, name, json_null(), err) : DQ_OK);
        }
    }
    return DQ_OK;
}

dq_status evidence_follow(struct evidence *evidence, const struct run *previous,
                          struct dq_error *err)
{
    const struct plan *plan = evidence->plan;
    struct watch_list *list = &evidence->watched;
    if (!previous || !list->keys)
        return DQ_OK;
    evidence->previous = previous;
    list->nulls = ARENA_NEW(&evidence->arena, uint64_t, list->keys->count);
    list->columns = ARENA_NEW(&evidence->arena, size_t, plan->n_columns);
    json_t *names = evidence->watched_columns = arena_keep(&evidence->arena, json_object());
    if (!list->nulls || !list->columns || !names)
        return dq_no_memory(err);
    DQ_TRY(name_owed_columns(previous, names, err));
    for (size_t i = 0; i < plan->n_columns; i++) {
        const char *name = plan->columns[i].name;
        if (!plan->columns[i].kept || !json_object_get(names, name))
            continue;
        DQ_TRY(dq_json_put(names, name, json_integer((json_int_t)list->n_columns), err));
        list->columns[list->n_columns++] = i;
    }
    return DQ_OK;
}

/* Its position among the watched columns; false if it is none of them. */
static bool find_watched(const struct evidence *evidence, const char *name, size_t *position)
{
    const json_t *found = name ? json_object_get(evidence->watched_columns, name) : NULL;
    *position = (size_t)json_integer_value(found);
    return json_is_integer(found);
}

struct following {
    const struct evidence *evidence;
    struct run *run;
    struct rule_identity *before;
    /* For each watched key, whether it failed a rule whose repair may well remove it: one that
     * finds copies, or reads the key. */
    uint8_t *may_go;
    bool *has_no_more_nulls; /* for each watched column */
};

static void compare_nulls(struct following *work)
{
    const struct evidence *evidence = work->evidence;
    for (size_t i = 0, at = 0; i < evidence->previous->n_columns; i++) {
        const struct column_profile *was = &evidence->previous->columns[i];
        if (find_watched(evidence, was->name, &at))
            work->has_no_more_nulls[at] =
                was->nulls >= evidence->extents[evidence->watched.columns[at]].nulls;
    }
}

static bool repair_may_remove_keys(const struct plan *plan, const struct rule *rule)
{
    for (size_t i = 0; i < plan->n_key; i++) {
        if (rule_reads(&rule->result, plan->columns[plan->key[i]].name))
            return true;
    }
    return rule->primitive == PRIMITIVE_KEY || rule->primitive == PRIMITIVE_NEW_KEY;
}

static void mark_keys_that_may_go(struct following *work, size_t earlier)
{
    const struct evidence *evidence = work->evidence;
    const struct key_set *watched = evidence->watched.keys, *sets[2];
    size_t now = work->before[earlier].match;
    if (owed_keys(&evidence->previous->rules[earlier], sets) == 0 || now == NO_MATCH ||
        !repair_may_remove_keys(evidence->plan, &evidence->plan->rules[now]))
        return;
    for (size_t i = 0; i < sets[0]->count; i++) {
        size_t at = key_set_find(watched, sets[0]->keys[i]);
        if (at < watched->count)
            work->may_go[at] = 1;
    }
}

/* The bits of the rule's columns: all of them, and those where a failing row's null must be new.
 * Of several columns, it may have been null in one before. */
struct null_bits {
    uint64_t read, suspect, grown;
};

static void add_column(const struct following *work, const char *name, struct null_bits *bits)
{
    size_t at = 0;
    if (!find_watched(work->evidence, name, &at))
        return;
    bits->read |= watch_bit(at);
    bits->grown |= work->has_no_more_nulls[at] ? 0 : watch_bit(at);
}

static struct null_bits null_bits_of(const struct following *work, const struct rule_result *rule)
{
    struct null_bits bits = {0};
    add_column(work, rule->column, &bits);
    for (size_t i = 0; i < json_array_size(rule->columns); i++)
        add_column(work, dq_json_text(json_array_get(rule->columns, i)), &bits);
    bits.suspect = json_array_size(rule->columns) == 1 ? bits.read : bits.grown;
    return bits;
}

/* Adds the lost ones among `keys` to `lost`. False if the keys cannot tell. */
static bool find_lost(const struct following *work, const struct rule_result *rule,
                      const struct key_set *keys, uint64_t null_bits, struct key_set *lost)
{
    const struct watch_list *list = &work->evidence->watched;
    const struct key_set *failing = rule->evidence ? &rule->evidence->keys : &(struct key_set){0};
    for (size_t i = 0; i < keys->count; i++) {
        size_t at = key_set_find(list->keys, keys->keys[i]);
        if (at == list->keys->count || (!list->seen[at] && work->may_go[at]))
            return false;
        bool is_null = list->nulls[at] & null_bits;
        if (is_null && failing->capped)
            return false;
        if (!list->seen[at] || (is_null && !key_set_contains(failing, keys->keys[i])))
            lost->keys[lost->count++] = keys->keys[i];
    }
    return true;
}

static dq_status follow_rule(const struct following *work, const struct rule_result *earlier,
                             struct rule_result *rule, struct dq_error *err)
{
    struct arena *arena = &work->run->arena;
    const struct key_set *sets[2];
    size_t owed = owed_keys(earlier, sets);
    bool lacks_keys = (int64_t)sets[1]->count != earlier->lost ||
                      (earlier->status == RULE_FAILED && sets[0]->count == 0);
    if (owed == 0 || lacks_keys || rule->failed == COUNT_UNKNOWN)
        return DQ_OK;
    struct null_bits bits = null_bits_of(work, rule);
    struct key_set lost = {.keys = ARENA_RAW(arena, const char *, owed)};
    if (!lost.keys)
        return dq_no_memory(err);
    /* Shares do not say where their nulls are, and a sample of the keys can only show a loss. */
    if ((work->evidence->is_of_shares && (bits.grown || sets[1]->count > 0)) ||
        !find_lost(work, rule, sets[0], bits.suspect, &lost) ||
        !find_lost(work, rule, sets[1], bits.read, &lost) || (sets[0]->capped && lost.count == 0))
        return DQ_OK;
    key_set_normalize(&lost);
    rule->followed = work->evidence->previous->id;
    rule->lost = (int64_t)lost.count;
    for (size_t i = 0; i < lost.count; i++) {
        if (!(lost.keys[i] = arena_strdup(arena, lost.keys[i])))
            return dq_no_memory(err);
    }
    if (lost.count > 0 && !rule->evidence &&
        !(rule->evidence = ARENA_NEW(arena, struct rule_evidence, 1)))
        return dq_no_memory(err);
    if (lost.count > 0)
        rule->evidence->lost = lost;
    return DQ_OK;
}

dq_status evidence_find_lost(struct evidence *evidence, struct run *run, struct dq_error *err)
{
    const struct run *previous = evidence->previous;
    if (!previous || !json_equal(previous->key, run->key))
        return DQ_OK;
    struct following work = {evidence, run, rule_identities(&evidence->arena, previous),
                             ARENA_NEW(&evidence->arena, uint8_t, evidence->watched.keys->count),
                             ARENA_NEW(&evidence->arena, bool, evidence->watched.n_columns)};
    struct rule_identity *after = rule_identities(&evidence->arena, run);
    if (!work.before || !work.may_go || !work.has_no_more_nulls || !after)
        return dq_no_memory(err);
    compare_nulls(&work);
    DQ_TRY(rules_match(work.before, previous->n_rules, after, run->n_rules, err));
    for (size_t i = 0; i < previous->n_rules; i++)
        mark_keys_that_may_go(&work, i);
    for (size_t i = 0; i < run->n_rules; i++) {
        if (after[i].match != NO_MATCH &&
            after[i].definition == work.before[after[i].match].definition)
            DQ_TRY(follow_rule(&work, &previous->rules[after[i].match], &run->rules[i], err));
    }
    return DQ_OK;
}
