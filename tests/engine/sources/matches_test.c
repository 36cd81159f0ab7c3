#include "engine/sources/matches.h"
#include "tests/support/support.h"

static const char *matches(const char *pattern, enum pattern_reach reach)
{
    struct dq_error err;
    const char **found = NULL, *path = test_path(pattern), *list = "";
    size_t count = 0;
    if (matches_list(vfs_new(test_arena(), NULL, NULL), test_arena(), &path, 1, reach, &found,
                     &count, &err) != DQ_OK)
        return test_printf("%s", err.message);
    for (size_t i = 0; i < count; i++)
        list = test_printf("%s%s%s", list, i ? " " : "", found[i]);
    return list;
}

static void every_marker_holds_the_same_label(void)
{
    test_write("[x]/d=10/10.csv", "");
    test_write("[x]/d=9/9.csv", "");
    test_write("[x]/d=8/7.csv", "");
    test_write("[x]/d=../...csv", "");
    assert_string_equal(matches("[x]/d={partition}/{partition}.csv", WITHIN_FOLDER), "9 10");
    assert_string_equal(matches("[x]/d={partition}/{partition}.csv", ACROSS_FOLDERS), "9 10");
}

static void a_label_may_span_folders(void)
{
    test_write("hive/dt=1/hour=10/part.csv", "");
    test_write("hive/dt=1/hour=9/part.csv", "");
    test_write("hive/dt=1/_SUCCESS", "");
    test_write("hive/dt=1/_temporary/0/part.csv", "");
    test_write("hive/dt=2/part.csv", "");
    const char *leaves = "dt=1/hour=9 dt=1/hour=10 dt=2";
    assert_string_equal(matches("hive/{partition}/part.csv", ACROSS_FOLDERS), leaves);
    assert_string_equal(matches("hive/{partition}", ACROSS_FOLDERS), leaves);
    assert_string_equal(matches("hive/{partition}/", ACROSS_FOLDERS), leaves);
    assert_string_equal(matches("hive/dt={partition}", ACROSS_FOLDERS), "1 2");
    assert_string_equal(matches("hive/dt={partition}/part.csv", ACROSS_FOLDERS),
                        "1/hour=9 1/hour=10 2");
    assert_string_equal(matches("hive/{partition}", WITHIN_FOLDER), "dt=1 dt=2");
    assert_string_equal(matches("hive/{partition}/part.csv", WITHIN_FOLDER), "dt=2");
    assert_string_equal(matches("absent/{partition}", ACROSS_FOLDERS), "");
}

static void a_folder_that_matches_is_one_partition(void)
{
    test_write("spark/a.parquet/part-0.parquet", "");
    test_write("spark/2026/b.parquet", "");
    test_write("spark/2026/b.txt", "");
    assert_string_equal(matches("spark/{partition}.parquet", ACROSS_FOLDERS), "2026/b a");
}

static void what_cannot_be_read_is_not_passed_over(void)
{
    test_shell("mkdir -p odd/empty loop; ln -s nowhere odd/a.csv; ln -s . loop/again");
    assert_string_equal(matches("odd/{partition}.csv", ACROSS_FOLDERS), "a");
    assert_string_equal(matches("odd/{partition}/", ACROSS_FOLDERS), "empty");
    assert_contains(matches("loop/{partition}.csv", ACROSS_FOLDERS), "nested more than 32 deep");
}

static void a_label_cannot_lead_out_of_its_folder(void)
{
    static const char *const labels[] = {"", "../a", "a/../b", "/a", "a//b", "a/", "a/_b", "\xFF"};
    struct dq_error err;
    for (size_t i = 0; i < DQ_COUNT(labels); i++)
        assert_refused(pattern_check_name("partition", labels[i], ACROSS_FOLDERS, &err),
                       "partition");
    assert_ok(pattern_check_name("partition", "a/b", ACROSS_FOLDERS, &err));
    assert_string_equal(pattern_around(test_arena(), "/v10/d=1/1.csv", "1"),
                        "/v10/d={partition}/{partition}.csv");
}

TESTS(TEST(every_marker_holds_the_same_label), TEST(a_label_may_span_folders),
      TEST(a_folder_that_matches_is_one_partition), TEST(what_cannot_be_read_is_not_passed_over),
      TEST(a_label_cannot_lead_out_of_its_folder))
