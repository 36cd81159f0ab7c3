#include <unistd.h>

#include "engine/sources/matches.h"
#include "tests/support/reading.h"

static struct table_read read_in(const char *root, const char *path)
{
    return read_file(test_path(test_printf("%s/%s", root, path)), "");
}

/* A folder with two files in day=1, and `marker`. */
static const char *write_marked(const char *marker)
{
    static int count;
    const char *root = test_printf("lake%d/t", ++count);
    test_write(test_printf("%s/day=1/a.csv", root), "n\n1\n");
    test_write(test_printf("%s/day=1/b.csv", root), "n\n2\n");
    test_write(test_printf("%s/%s", root, marker), "");
    return root;
}

static void check_folders_refused(const char *root, const char *words)
{
    static const char *const folders[] = {"", "day=1", "day=1/", ".."};
    for (size_t i = 0; i < DQ_COUNT(folders); i++)
        assert_contains(read_in(root, folders[i]).error, words);
}

static void check_refused_every_way(const char *root, const char *words)
{
    check_folders_refused(root, words);
    const char *files[] = {test_path(test_printf("%s/day=1/a.csv", root)),
                           test_path(test_printf("%s/day=1/b.csv", root))};
    assert_contains(
        read_source((struct source_request){.location = {.paths = files, .n_paths = 2}}, "").error,
        words);
    assert_rows(read_file(files[0], ""), "[[1]]");
    assert_contains(read_file(files[0], "").notes, words);
}

static void a_table_with_a_log_is_refused_by_name(void)
{
    static const char *const tables[][2] = {
        {".hoodie/hoodie.properties", "is a Hudi table"},
        {"day=1/.hoodie_partition_metadata", "of a Hudi table"},
        {"_spark_metadata/0", "Spark streaming"},
        {"metadata/v3.metadata.json", "is an Iceberg table"},
        {"metadata/00001-2729cf91.gz.metadata.json", "is an Iceberg table"},
        {"metadata/2729cf91-c544-4845-8813-53e17d8c94d5.metadata.json.gz", "is an Iceberg table"},
        {"manifest/manifest-list-1-0", "is a Paimon table"},
    };
    for (size_t i = 0; i < DQ_COUNT(tables); i++) {
        const char *root = write_marked(tables[i][0]), **labels = NULL;
        check_refused_every_way(root, tables[i][1]);
        struct dq_error err;
        const char *pattern = test_path(test_printf("%s/day=1/{partition}.csv", root));
        size_t count = 0;
        assert_refused(matches_list(vfs_new(test_arena(), NULL, NULL), test_arena(), &pattern, 1,
                                    ACROSS_FOLDERS, &labels, &count, &err),
                       tables[i][1]);
    }
}

static void an_unfinished_job_is_refused_by_name(void)
{
    const char *words = "is the output of an unfinished Spark or Hadoop job";
    const char *root = write_marked("_temporary/0/part.csv");
    test_write(test_printf("%s/_SUCCESS", root), ""); /* of the job before */
    check_refused_every_way(root, words);
    check_folders_refused(write_marked("day=1/.spark-staging-1/x"), words);
    check_folders_refused(root = write_marked("day=1/_started_42"), words);
    test_write(test_printf("%s/day=1/_committed_42", root), "{}");
    assert_rows(read_in(root, "day=1"), "[[1], [2]]");
}

static void links_and_relative_paths_lead_into_a_table_too(void)
{
    const char *root = write_marked("_delta_log/0.json");
    test_write(test_printf("%s/ab/cd/c.csv", root), "n\n3\n");
    test_write("links/a.csv", "n\n0\n");
    assert_int_equal(symlink(test_path(test_printf("%s/ab/cd", root)), test_path("links/latest")),
                     0);
    assert_contains(read_in("links", "").error, "a Delta table");
    assert_contains(read_in("links", "latest").error, "a Delta table");
    struct outcome inferred = test_shell("cd %s/ab/cd && dqview infer .", root);
    assert_int_equal(inferred.code, 2);
    assert_contains(inferred.err, "name that table by itself");
}

static void neighbours_of_a_table_or_a_job_are_read(void)
{
    test_write("plain/_temporary/0/part.csv", "");
    test_write("plain/metadata/2024-01-01.metadata.json", "{}");
    test_write("plain/other/_delta_log/0.json", "");
    test_write("plain/orders/day=1/a.csv", "n\n1\n");
    assert_rows(read_in("plain", "orders"), "[[1, 1]]");
    assert_rows(read_in("plain", "orders/day=1"), "[[1]]");
}

static void an_unread_table_is_no_parent_for_a_foreign_key(void)
{
    test_write("child.csv", "n\n1\n");
    test_write_json(
        "child.json",
        test_printf("{'columns': [{'name': 'n', 'type': 'Int64', 'checks': [{'rule': 'foreign_key',"
                    " 'references': {'source': '%s', 'columns': ['n']}}]}]}",
                    write_marked(".hoodie/0.json")));
    struct outcome run =
        test_shell("dqview validate child.csv --schema child.json --no-record --format json");
    assert_int_equal(run.code, 1);
    assert_contains(run.out, "is a Hudi table");
}

TESTS(TEST(a_table_with_a_log_is_refused_by_name), TEST(an_unfinished_job_is_refused_by_name),
      TEST(links_and_relative_paths_lead_into_a_table_too),
      TEST(neighbours_of_a_table_or_a_job_are_read),
      TEST(an_unread_table_is_no_parent_for_a_foreign_key))
