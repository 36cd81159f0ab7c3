#include "engine/workflows/materialize/overlap.h"

#include <fnmatch.h>

#include "engine/sources/pattern.h"
#include "tests/support/support.h"

enum { COUNT = 120 };

static const char *draw_path(uint64_t *seed)
{
    static const char *const names[] = {
        "a", "b", "ab", "a.x", "{partition}", "a{partition}", "{partition}.x", "b{partition}.x"};
    const char *path = "/nowhere";
    for (uint64_t depth = 1 + test_random(seed) % 4; depth > 0; depth--)
        path = test_printf("%s/%s", path, names[test_random(seed) % DQ_COUNT(names)]);
    return path;
}

static bool covers(const char *pattern, const char *path)
{
    return fnmatch(pattern_expand(test_arena(), pattern, "*"), path,
                   FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

static dq_status mark(void *context, size_t in_a, size_t in_b, struct dq_error *err)
{
    (void)err;
    ((bool *)context)[in_a * COUNT + in_b] = true;
    return DQ_OK;
}

static void the_pairs_are_those_that_fnmatch_finds(void)
{
    static bool found[COUNT * COUNT];
    const char *a[COUNT], *b[COUNT];
    struct dq_error err;
    uint64_t seed = 12;
    size_t overlaps = 0;
    for (size_t i = 0; i < COUNT; i++) {
        a[i] = draw_path(&seed);
        b[i] = i % 7 ? draw_path(&seed) : NULL;
    }
    assert_ok(patterns_find_overlaps(a, b, COUNT, mark, found, &err));
    for (size_t i = 0; i < DQ_COUNT(found); i++) {
        const char *first = a[i / COUNT], *second = b[i % COUNT];
        assert_int_equal(found[i], second && (covers(first, second) || covers(second, first)));
        overlaps += found[i];
    }
    assert_in_range(overlaps, COUNT, DQ_COUNT(found) / 2);
}

static void a_hard_link_is_the_same_file(void)
{
    struct dq_error err;
    bool overlap = false;
    assert_int_equal(test_shell("touch one other && ln one two").code, 0);
    assert_ok(patterns_overlap(test_path("one"), test_path("two"), &overlap, &err));
    assert_true(overlap);
    assert_ok(patterns_overlap(test_path("one"), test_path("other"), &overlap, &err));
    assert_false(overlap);
}

TESTS(TEST(the_pairs_are_those_that_fnmatch_finds), TEST(a_hard_link_is_the_same_file))
