#include "engine/execute/share.h"

#include "model/base/hash.h"
#include "model/watch/measures.h"
#include "tests/support/frame.h"

static const struct execute_options options = {.threads = 2};

static struct frame *orders(void)
{
    static const char *const observed[] = {"sum(a)",   "avg(a)",   "variance(a)",      "min(s)",
                                           "count(*)", "modes(s)", "count(DISTINCT a)"};
    struct frame *frame = frame_new();
    frame_column(frame, "a", "Int64", "[1, -2, null, 4, -5, 6, 4, 8]");
    frame_column(frame, "s", "String", "['x', 'y', 'z', 'z', 'w', 'x', 'v', 'x']");
    frame_rule(frame, PRIMITIVE_ROW, "a > 0", "")->mostly = 0.9;
    frame_rule(frame, PRIMITIVE_ROW, "s != 'z'", "")->mostly = 0.7;
    frame_rule(frame, PRIMITIVE_ROW, "s != 'v'", "")->drops = true;
    frame_rule(frame, PRIMITIVE_ROW, "a < 8 OR CAST(s AS INTEGER) > 0", "");
    for (size_t i = 0; i < DQ_COUNT(observed); i++)
        frame_rule(frame, PRIMITIVE_AGGREGATE, "max(a) < 8", "")->observed =
            frame_expr(frame, observed[i]);
    return frame;
}

static struct bytes tally_of(struct frame *frame, uint32_t number, size_t first, size_t end)
{
    struct dq_error err;
    struct buffer out = {0};
    frame->first_row = first;
    frame->end_row = end;
    assert_ok(share_execute(&frame->plan, frame_source(frame), &options, number, &out, &err));
    size_t size = out.size;
    return (struct bytes){arena_take_text(test_arena(), &out), size};
}

static dq_status merge(struct frame *frame, const struct bytes *tallies, size_t count,
                       struct run **out, struct dq_error *err)
{
    struct share_merger *merger = NULL;
    dq_status rc = share_merger_new(&frame->plan, &options, &merger, err);
    for (size_t i = 0; rc == DQ_OK && i < count; i++)
        rc = share_merger_add(merger, tallies[i], err);
    if (rc == DQ_OK)
        rc = share_merger_finish(merger, *out = frame_new_run(frame), err);
    share_merger_free(merger);
    return rc;
}

static struct bytes packed_measures(const struct run *run)
{
    struct buffer out = {0};
    measures_pack(&out, run->measures);
    size_t size = out.size;
    return (struct bytes){arena_take_text(test_arena(), &out), size};
}

static void merged_shares_equal_one_process(void)
{
    struct dq_error err;
    struct frame *frame = orders();
    frame->plan.source = &frame->source;
    struct run *whole = frame_run(frame, options), *merged = NULL;
    struct bytes tallies[] = {tally_of(frame, 0, 0, 3), tally_of(frame, 1, 3, 3),
                              tally_of(frame, 2, 3, 8)};
    assert_ok(merge(frame, tallies, DQ_COUNT(tallies), &merged, &err));
    assert_int_equal(merged->failed_rows, 2);
    assert_non_null(merged->rules[3].reason);
    assert_int_equal(merged->measures->columns[1].distinct, 5);
    assert_true(bytes_equal(packed_measures(merged), packed_measures(whole)));
    assert_same_runs(merged, whole);
    frame_free(frame);
}

static void rules_that_need_all_rows_are_skipped(void)
{
    struct dq_error err;
    struct frame *frame = orders();
    frame->plan.n_rules = 0;
    frame_rule(frame, PRIMITIVE_KEY, NULL, "a");
    frame_rule(frame, PRIMITIVE_FOREIGN_KEY, NULL, "a");
    frame_rule(frame, PRIMITIVE_NEW_KEY, NULL, "a");
    frame_rule(frame, PRIMITIVE_ORDER, NULL, "a");
    frame_rule(frame, PRIMITIVE_SQL, NULL, "")->sql = "SELECT 1";
    frame_rule(frame, PRIMITIVE_ROW, "count(*) > 1", "s");
    frame_rule(frame, PRIMITIVE_ROW, "a < avg(a)", "");
    frame_rule(frame, PRIMITIVE_ROW, "row_number() < 3", "");
    frame_rule(frame, PRIMITIVE_AGGREGATE, "median(a) > 0", "");
    struct bytes tally = tally_of(frame, 0, 0, 8);
    struct run *run = NULL;
    assert_ok(merge(frame, &tally, 1, &run, &err));
    for (size_t i = 0; i < frame->plan.n_rules; i++) {
        assert_int_equal(run->rules[i].status, RULE_SKIPPED);
        assert_contains(run->rules[i].reason, "cannot be distributed");
    }
    frame_free(frame);
}

static void a_foreign_or_repeated_tally_is_refused(void)
{
    struct dq_error err;
    struct frame *frame = orders();
    struct run *run = NULL;
    struct bytes twice[] = {tally_of(frame, 5, 0, 3), tally_of(frame, 5, 3, 8)};
    assert_refused(merge(frame, twice, 2, &run, &err), "share 5 was given twice");
    frame->plan.rules[0].result.definition_hash++;
    assert_refused(merge(frame, twice, 1, &run, &err), "another schema");
    frame_free(frame);
}

static void a_damaged_tally_is_refused(void)
{
    struct dq_error err;
    struct frame *frame = orders();
    struct run *run = NULL;
    struct bytes whole = tally_of(frame, 0, 0, 8);
    for (size_t size = 0; size < whole.size; size += 7) {
        struct bytes cut = {arena_copy(test_arena(), whole.data, size), size};
        assert_refused(merge(frame, &cut, 1, &run, &err), "damaged");
        if (size < sizeof(uint64_t))
            continue;
        /* With a hash that fits, the checks behind it must notice. */
        uint64_t hash = hash_bytes((struct bytes){cut.data, size - sizeof hash});
        memcpy((char *)cut.data + size - sizeof hash, &hash, sizeof hash);
        assert_int_equal(merge(frame, &cut, 1, &run, &err), DQ_INVALID);
    }
    frame_free(frame);
}

TESTS(TEST(merged_shares_equal_one_process), TEST(rules_that_need_all_rows_are_skipped),
      TEST(a_foreign_or_repeated_tally_is_refused), TEST(a_damaged_tally_is_refused))
