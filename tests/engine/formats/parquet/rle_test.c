#include "engine/formats/parquet/rle.h"

#include "tests/support/support.h"

static void every_width_unpacks_from_any_position(void)
{
    enum { COUNT = 64 };
    uint64_t seed = 1;
    for (unsigned width = 1; width <= 32; width++) {
        uint32_t numbers[COUNT], read[COUNT];
        char encoded[1 + COUNT * 4 + 16] = {COUNT / 8 * 2 + 1};
        for (size_t i = 0; i < COUNT; i++) {
            numbers[i] = (uint32_t)(test_random(&seed) >> (64 - width));
            for (size_t bit = 0, at = i * width; bit < width; bit++, at++)
                encoded[1 + at / 8] |= (char)((numbers[i] >> bit & 1) << at % 8);
        }
        struct runs runs = runs_of((struct bytes){encoded, 1 + COUNT * width / 8}, width);
        size_t first = width % 13;
        assert_true(runs_read(&runs, first, UINT32_MAX, read));
        assert_true(runs_read(&runs, COUNT - first, UINT32_MAX, read + first));
        assert_memory_equal(read, numbers, sizeof numbers);
        assert_false(runs_read(&runs, 1, UINT32_MAX, read));
    }
}

static void a_repeated_run_is_skipped_only_if_it_covers_the_count(void)
{
    static const char encoded[20] = {5 * 2, 1, 2 * 2, 0};
    struct runs runs = runs_of((struct bytes){encoded, 4}, 1);
    uint8_t read[4];
    assert_false(runs_skip_repeated(&runs, 6, 1));
    assert_false(runs_skip_repeated(&runs, 3, 0));
    assert_true(runs_skip_repeated(&runs, 3, 1));
    assert_true(runs_read_bytes(&runs, 4, 1, read));
    assert_memory_equal(read, "\1\1\0\0", 4);
}

TESTS(TEST(every_width_unpacks_from_any_position),
      TEST(a_repeated_run_is_skipped_only_if_it_covers_the_count))
