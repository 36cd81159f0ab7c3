#include "engine/execute/evidence/sample.h"
#include "model/base/hash.h"
#include "tests/support/support.h"

static void offer(struct sample *sample, uint64_t number)
{
    struct dq_error err;
    if (!sample_wants(sample, hash_mix(number)))
        return;
    size_t start = sample->contents.size;
    buffer_append(&sample->contents, &number, sizeof number);
    assert_ok(sample_add(sample, hash_mix(number), start, &err));
}

static void parts_merge_into_the_sample_of_the_whole(void)
{
    struct dq_error err;
    struct sample whole = SAMPLE_OF(50), parts[3] = {SAMPLE_OF(50), SAMPLE_OF(80), SAMPLE_OF(50)};
    for (uint64_t number = 0; number < 9000; number++) {
        offer(&whole, number);
        offer(&parts[number % 7 % 3], number);
    }
    struct buffer saved = {0};
    sample_save(&saved, &parts[2]);
    struct bytes rest = buffer_bytes(&saved);
    assert_ok(sample_merge(&parts[1], &parts[0], &err));
    assert_ok(sample_merge_saved(&parts[1], &rest, &err));
    assert_ok(sample_settle(&parts[1], &err));
    assert_ok(sample_settle(&whole, &err));
    assert_true(sample_count(&parts[1]) == 50 && parts[1].capped && rest.size == 0);
    for (size_t i = 0; i < 50; i++)
        assert_true(bytes_equal(sample_contents(&parts[1], i), sample_contents(&whole, i)));
    buffer_free(&saved);
    sample_free(&whole);
    for (size_t i = 0; i < 3; i++)
        sample_free(&parts[i]);
}

static void repeats_do_not_fill_a_sample(void)
{
    struct dq_error err;
    struct sample sample = SAMPLE_OF(10);
    for (uint64_t number = 0; number < 500; number++)
        offer(&sample, number % 10);
    assert_ok(sample_settle(&sample, &err));
    assert_true(sample_count(&sample) == 10 && !sample.capped);
    sample_free(&sample);
}

static void a_lower_limit_frees_what_is_past_it(void)
{
    struct dq_error err;
    struct sample sample = SAMPLE_OF(100);
    for (uint64_t number = 1; number <= 100; number++)
        offer(&sample, number);
    assert_ok(sample_limit(&sample, 10, &err));
    assert_true(sample_count(&sample) == 10 && sample.capped);
    assert_ok(sample_limit(&sample, 0, &err));
    offer(&sample, 101);
    assert_true(sample_count(&sample) == 0 && sample.contents.capacity == 0);
    sample_free(&sample);
}

static void a_fair_share_is_the_most_that_fits(void)
{
    const size_t needs[] = {100, 0, 7, 30, SIZE_MAX};
    assert_int_equal(fair_share(needs, 4, 137), SIZE_MAX);
    assert_int_equal(fair_share(needs, 4, 136), 99);
    assert_int_equal(fair_share(needs, 5, 136), 49);
    assert_int_equal(fair_share(needs, 5, 27), 6);
    assert_int_equal(fair_share(needs, 5, 3), 0);
}

TESTS(TEST(a_lower_limit_frees_what_is_past_it), TEST(a_fair_share_is_the_most_that_fits),
      TEST(parts_merge_into_the_sample_of_the_whole), TEST(repeats_do_not_fill_a_sample))
