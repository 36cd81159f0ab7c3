#include "model/run/rule_match.h"
#include "tests/support/support.h"

enum { MOST = 12 };

static size_t draw_rules(struct rule_identity *rules, uint64_t *seed)
{
    static const char *const ids[] = {NULL, "a", "b", "c", "d"};
    size_t count = test_random(seed) % (MOST + 1);
    for (size_t i = 0; i < count; i++) {
        rules[i] = (struct rule_identity){.id = ids[test_random(seed) % DQ_COUNT(ids)]};
        rules[i].definition = test_random(seed) % 4;
    }
    return count;
}

static bool is_alike(const struct rule_identity *a, const struct rule_identity *b, int round)
{
    bool by_definition = a->definition != 0 && a->definition == b->definition;
    bool by_id = a->id && text_equal(a->id, b->id);
    return round == 0 ? by_definition && by_id : round == 1 ? by_definition : by_id;
}

static void matches_are_those_of_trying_every_pair(void)
{
    struct dq_error err;
    uint64_t seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        struct rule_identity before[MOST], after[MOST];
        size_t n_before = draw_rules(before, &seed), n_after = draw_rules(after, &seed);
        assert_ok(rules_match(before, n_before, after, n_after, &err));
        bool taken[MOST] = {0}, placed[MOST] = {0};
        for (int round = 0; round < 3; round++) {
            for (size_t a = 0, start = 0; a < n_after; a++) {
                for (size_t tried = 0; !placed[a] && tried < n_before; tried++) {
                    size_t b = (start + tried) % n_before;
                    if (taken[b] || !is_alike(&before[b], &after[a], round))
                        continue;
                    assert_true(after[a].match == b && before[b].match == a);
                    taken[b] = placed[a] = true;
                    start = b + 1;
                }
            }
        }
        for (size_t a = 0; a < n_after; a++)
            assert_true(placed[a] || after[a].match == NO_MATCH);
        for (size_t b = 0; b < n_before; b++)
            assert_true(taken[b] || before[b].match == NO_MATCH);
    }
}

TESTS(TEST(matches_are_those_of_trying_every_pair))
