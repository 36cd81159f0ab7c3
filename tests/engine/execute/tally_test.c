#include "engine/execute/tally.h"
#include "tests/support/support.h"

enum { RULES = 5003, ROWS = 64 };

/* Few rules of many are broken, so combinations hold long runs of zeros. Rule 0 has no tolerance.
 */
static void failed_rows_follow_the_verdicts_of_rules_with_a_tolerance(void)
{
    struct dq_error err;
    struct arena *arena = test_arena();
    struct plan plan = {.rules = ARENA_NEW(arena, struct rule, RULES), .n_rules = RULES};
    struct rule_result *results = ARENA_NEW(arena, struct rule_result, RULES);
    uint8_t **masks = ARENA_NEW(arena, uint8_t *, RULES);
    uint64_t seed = 1;
    for (size_t broken = 1; broken <= 40; broken++) {
        bool fails[ROWS] = {0};
        memset((void *)masks, 0, RULES * sizeof *masks);
        for (size_t i = 0; i < broken; i++) {
            size_t rule = i == 3 ? 0 : i == 4 ? RULES - 1 : test_random(&seed) % RULES;
            masks[rule] = ARENA_NEW(arena, uint8_t, ROWS);
        }
        for (size_t rule = 0; rule < RULES; rule++) {
            plan.rules[rule].mostly = rule == 0 ? 1 : 0.5;
            bool is_failed = rule == 0 || test_random(&seed) % 2;
            results[rule].status = is_failed ? RULE_FAILED : RULE_PASSED;
            for (size_t row = 0; masks[rule] && row < ROWS; row++) {
                masks[rule][row] = test_random(&seed) % (broken + 1) == 0;
                fails[row] |= is_failed && masks[rule][row];
            }
        }
        struct tally tally;
        const uint8_t *dropped = NULL;
        assert_ok(tally_init(&tally, &plan, &err));
        assert_ok(
            tally_add_rows(&tally, arena, ROWS, (const uint8_t *const *)masks, &dropped, &err));
        assert_int_equal(tally_failed_rows(&tally, results), mask_count((uint8_t *)fails, ROWS));
        tally_free(&tally);
    }
}

TESTS(TEST(failed_rows_follow_the_verdicts_of_rules_with_a_tolerance))
