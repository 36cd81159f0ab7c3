#include "model/triage/fates.h"

static const struct key_set *failing_keys(const struct rule_result *rule)
{
    static const struct key_set none;
    return rule->evidence ? &rule->evidence->keys : &none;
}

static bool lacks_keys(const struct rule_result *rule)
{
    return rule->failed > 0 && failing_keys(rule)->count == 0;
}

enum obstacle fates_obstacle(const struct comparison *comparison, const struct rule_change *rule)
{
    const json_t *key = comparison->before->key, *now = comparison->after->key;
    if (!comparison->same_partition)
        return OBSTACLE_OTHER_PARTITION;
    if (rule->failed_before == COUNT_UNKNOWN || rule->failed_after == COUNT_UNKNOWN)
        return OBSTACLE_NO_ROWS;
    if (!key && !now)
        return OBSTACLE_NO_KEY;
    const json_t *secret = key_secret(key), *secret_now = key_secret(now);
    if (json_is_null(secret) || json_is_null(secret_now))
        return OBSTACLE_NO_SECRET;
    if (secret && secret_now && !json_equal(secret, secret_now))
        return OBSTACLE_OTHER_SECRET;
    if (!key || !now || !json_equal(key, now))
        return OBSTACLE_OTHER_KEY;
    return lacks_keys(rule->before) || lacks_keys(rule->after) ? OBSTACLE_NO_EVIDENCE
                                                               : OBSTACLE_NONE;
}

bool fates_were_watched(const struct comparison *comparison)
{
    const struct run *before = comparison->before, *after = comparison->after;
    return before->id == after->id || comparison_has_same_rows(comparison) ||
           ((before->id < after->id || !after->id) && before->id <= after->watched_through);
}

static bool hides_keys(const struct rule_result *rule)
{
    bool pruned = rule->failed > 0 && !rule->evidence;
    return rule_broken(rule->status) && (failing_keys(rule)->capped || pruned);
}

dq_status fates_pool(struct arena *arena, const struct run *run, enum pooled which,
                     struct key_pool *out, struct dq_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < run->n_rules; i++)
        count += failing_keys(&run->rules[i])->count;
    *out = (struct key_pool){.keys.keys = ARENA_RAW(arena, const char *, count)};
    if (!out->keys.keys)
        return dq_no_memory(err);
    for (size_t i = 0; i < run->n_rules; i++) {
        const struct rule_result *rule = &run->rules[i];
        const struct key_set *keys = failing_keys(rule);
        for (size_t k = 0; (which == POOL_ALL || rule_broken(rule->status)) && k < keys->count; k++)
            out->keys.keys[out->keys.count++] = keys->keys[k];
        out->n_hiding += hides_keys(rule);
    }
    key_set_normalize(&out->keys);
    return DQ_OK;
}

/* What a key's absence from each list of the later run proves. */
struct certainty {
    bool not_still, not_gone, not_other;
};

static struct certainty certainty_of(const struct comparison *comparison,
                                     const struct key_pool *broken, const struct rule_change *rule)
{
    return (struct certainty){.not_still = !failing_keys(rule->after)->capped,
                              .not_gone =
                                  fates_were_watched(comparison) && !comparison->after->gone.capped,
                              .not_other = broken->n_hiding == (size_t)hides_keys(rule->after)};
}

static void assign(struct rule_change *rule, enum fate fate, const char *key)
{
    struct fate_count *to = &rule->fates[fate];
    to->keys.keys[to->keys.count++] = key;
    to->count++;
}

static void follow_key(const struct run *after, const struct key_pool *broken,
                       struct certainty sure, struct rule_change *rule, const char *key)
{
    struct fate_count *fates = rule->fates;
    if (key_set_contains(failing_keys(rule->after), key)) {
        assign(rule, FATE_STILL, key);
        return;
    }
    const struct rule_evidence *now = rule->after->evidence;
    if (key_set_contains(&after->gone, key) || (now && key_set_contains(&now->lost, key))) {
        assign(rule, FATE_GONE, key);
        return;
    }
    bool other = key_set_contains(&broken->keys, key);
    if (sure.not_still && (other || (sure.not_gone && sure.not_other))) {
        assign(rule, other ? FATE_OTHER : FATE_FIXED, key);
        return;
    }
    fates[FATE_STILL].open_ended |= !sure.not_still;
    fates[FATE_OTHER].open_ended |= other || !sure.not_other;
    fates[FATE_GONE].open_ended |= !other && !sure.not_gone;
    fates[FATE_FIXED].open_ended |= !other;
}

dq_status fates_follow(struct arena *arena, const struct comparison *comparison,
                       const struct key_pool *broken, struct rule_change *rule,
                       struct dq_error *err)
{
    const struct key_set *was = failing_keys(rule->before), *now = failing_keys(rule->after);
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        struct fate_count *to = &rule->fates[fate];
        to->keys.keys = ARENA_RAW(arena, const char *, fate == FATE_NEW ? now->count : was->count);
        if (!to->keys.keys)
            return dq_no_memory(err);
        bool needs_a_failure = fate == FATE_STILL || fate == FATE_NEW;
        to->open_ended = was->capped && (now->count > 0 || !needs_a_failure);
    }
    struct certainty sure = certainty_of(comparison, broken, rule);
    for (size_t i = 0; i < was->count; i++)
        follow_key(comparison->after, broken, sure, rule, was->keys[i]);
    for (size_t i = 0; !was->capped && i < now->count; i++) {
        if (!key_set_contains(was, now->keys[i]))
            assign(rule, FATE_NEW, now->keys[i]);
    }
    rule->fates[FATE_NEW].open_ended |= now->capped;
    rule->has_fates = true;
    return DQ_OK;
}
