#include "engine/sources/fingerprint.h"
#include "tests/support/reading.h"

static const char *hash_of(const char *path, const char *table)
{
    struct dq_error err;
    struct fingerprint fingerprint;
    struct source_request request = {.location = {.paths = &path, .n_paths = 1, .table = table}};
    assert_ok(source_fingerprint(&request, &fingerprint, &err));
    return test_printf("%s", fingerprint.hash);
}

static uint64_t stamp_of(const char *path, const char *table)
{
    struct dq_error err;
    uint64_t stamp = 0;
    assert_ok(source_stamp(
        &(struct source_request){.location = {.paths = &path, .n_paths = 1, .table = table}},
        &stamp, &err));
    return stamp;
}

static void only_content_counts(void)
{
    const char *path = test_write("a.csv", "a\n1\n"), *hash = hash_of(path, NULL);
    uint64_t stamp = stamp_of(path, NULL);
    assert_string_equal(hash_of(test_write("b.csv", "a\n1\n"), NULL), hash);
    assert_int_equal(stamp_of(path, NULL), stamp);
    test_write("a.csv", "a\n12\n");
    assert_string_not_equal(hash_of(path, NULL), hash);
    assert_int_not_equal(stamp_of(path, NULL), stamp);
}

static void the_names_of_folders_are_content(void)
{
    test_write("x/status=paid/1.csv", "a\n1\n");
    test_write("y/status=paid/2.csv", "a\n1\n");
    test_write("y/_SUCCESS", "now");
    test_write("z/status=open/1.csv", "a\n1\n");
    assert_string_equal(hash_of(test_path("x"), NULL), hash_of(test_path("y"), NULL));
    assert_string_not_equal(hash_of(test_path("x"), NULL), hash_of(test_path("z"), NULL));
}

static void of_a_database_only_the_table_counts(void)
{
    const char *path = write_database("a.db", "CREATE TABLE t (a); INSERT INTO t VALUES (1)");
    const char *hash = hash_of(path, "t");
    uint64_t stamp = stamp_of(path, "t");
    write_database("a.db", "CREATE TABLE other (a)");
    assert_string_equal(hash_of(path, "t"), hash);
    assert_int_equal(stamp_of(path, "t"), stamp);
    write_database("a.db", "UPDATE t SET a = '1'");
    assert_string_not_equal(hash_of(path, "t"), hash);
    assert_int_not_equal(stamp_of(path, "t"), stamp);
}

TESTS(TEST(only_content_counts), TEST(the_names_of_folders_are_content),
      TEST(of_a_database_only_the_table_counts))
