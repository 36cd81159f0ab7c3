/* Which files a log makes live. */
#include <sys/stat.h>
#include <unistd.h>

#include "engine/sources/delta/paths.h"
#include "tests/support/delta.h"

#define V2 "00000000000000000002"
#define UUID "80a083e8-7026-4e79-81be-64bd76c43a11"

static const char *start(void)
{
    return test_printf(PROTOCOL ", %s", delta_metadata(COLUMN_N, "", "none"));
}

static const char *one(int n)
{
    return delta_numbers(test_printf("%d.parquet", n), n, n, "");
}

/* Versions 0 to 3 hold 1; 1 and 2; 2 and 3; and 2, 3 and 4. */
static void write_history(void)
{
    delta_new();
    delta_commit(0, "{'commitInfo': {'add': 1}}, %s, %s", start(), one(1));
    delta_commit(1, "%s, {'txn': {'appId': 'a'}}, {'unheardOf': []}", one(2));
    delta_commit(2, "%s, %s", one(3), delta_remove("1.parquet", ""));
    delta_commit(3, "%s", one(4));
}

static void remove_commits(int first, int last)
{
    for (int i = first; i <= last; i++)
        assert_int_equal(unlink(delta_at(test_printf("_delta_log/%020d.json", i))), 0);
}

static void assert_current(void)
{
    assert_rows(delta_read("", NULL), "[[2], [3], [4]]");
}

static void commits_add_and_remove_files(void)
{
    write_history();
    one(5);
    assert_current();
    assert_rows(delta_read("", "0"), "[[1]]");
    assert_rows(delta_read("/", "2"), "[[2], [3]]");
    delta_commit(4, "%s, %s", one(1), one(2));
    assert_rows(delta_read("", NULL), "[[1], [2], [3], [4]]");
}

static void footers_that_are_not_kept_are_read_again(void)
{
    enum { COLUMNS = 2000, FILES = 12 };
    struct buffer fields = {0};
    buffer_puts(&fields, COLUMN_N);
    for (int i = 1; i < COLUMNS; i++)
        buffer_printf(&fields, ", {'name': 'c%d', 'type': 'long'}", i);
    delta_new();
    delta_commit(0, PROTOCOL ", %s",
                 delta_metadata(arena_take_text(test_arena(), &fields), "", "none"));
    for (int i = 1; i <= FILES; i++)
        delta_commit(i, "%s", one(i));
    struct table_read read = delta_read("", NULL);
    assert_int_equal(json_array_size(read.rows), FILES);
    assert_json(json_array_get(json_array_get(read.rows, FILES - 1), 0), "12");
}

static void a_version_that_cannot_be_read_says_why(void)
{
    write_history();
    assert_contains(delta_read("", "4").error, "there is no version 4; the newest is 3");
    assert_contains(delta_read("", "9223372036854775807").error, "there is no version");
    assert_contains(delta_read("", "-1").error, "takes a number from 0, not '-1'");
    assert_contains(delta_read("", "last").error, "takes a number from 0");
    assert_int_equal(unlink(delta_at("1.parquet")), 0);
    assert_contains(delta_read("", "1").error,
                    "1.parquet: version 1 needs this file, but it is gone");
    delta_log(V2 ".checkpoint.parquet", test_printf("%s, %s, %s", start(), one(2), one(3)));
    remove_commits(0, 1);
    assert_contains(delta_read("", "1").error, "cleaned up; the oldest that can is 2");
    assert_contains(delta_read("2.parquet", "1").error, "is for a Delta table");
}

static void a_gap_is_an_error(void)
{
    write_history();
    remove_commits(2, 2);
    assert_contains(delta_read("", NULL).error, "the commit of version 2 is missing");
    assert_rows(delta_read("", "1"), "[[1], [2]]");
    delta_log("00000000000000000001." V2 ".compacted.json", one(3));
    assert_contains(delta_read("", NULL).error, "the commit of version 2 is missing");
    remove_commits(0, 0);
    assert_contains(delta_read("", NULL).error, "the commit of version 0 is missing");
    delta_new();
    assert_contains(delta_read("", NULL).error, "_delta_log holds no commit");
}

static void each_kind_of_checkpoint_stands_for_the_commits(void)
{
    static const char *const whole[] = {".checkpoint.parquet", ".checkpoint." UUID ".json",
                                        ".checkpoint." UUID ".parquet"};
    for (size_t i = 0; i < 2 * DQ_COUNT(whole); i++) {
        write_history();
        const char *files =
            test_printf("%s, %s, %s", one(2), one(3), delta_remove("3.parquet", ""));
        delta_log("_sidecars/a b.parquet", files);
        delta_log(test_printf(V2 "%s", whole[i / 2]),
                  test_printf("%s, %s", start(),
                              i % 2 ? files : "{'sidecar': {'path': 'a%20b.parquet'}}"));
        remove_commits(0, 2);
        assert_current();
    }
    write_history();
    delta_log(V2 ".checkpoint.0000000001.0000000002.parquet", one(2));
    delta_log(V2 ".checkpoint.0000000002.0000000002.parquet",
              test_printf("%s, %s", one(3), start()));
    remove_commits(0, 2);
    assert_current();
    remove_commits(3, 3);
    assert_rows(delta_read("", NULL), "[[2], [3]]");
}

static void an_incomplete_checkpoint_is_passed_over(void)
{
    write_history();
    const char *half = test_printf("%s, %s", start(), one(2));
    delta_log(V2 ".checkpoint.0000000001.0000000003.parquet", half);
    delta_log(V2 ".checkpoint.0000000003.0000000003.parquet", half);
    delta_log(V2 ".checkpoint.0000000001.0000000002.parquet", half);
    delta_log("00000000000000000003.checkpoint.0000000002.0000000002.parquet", half);
    assert_current();
    delta_log(V2 ".checkpoint.parquet", one(1));
    assert_current();
    assert_int_equal(truncate(delta_at("_delta_log/" V2 ".checkpoint.parquet"), 100), 0);
    assert_current();
    delta_log(V2 ".checkpoint." UUID ".json",
              test_printf("%s, {'sidecar': {'path': 'lost.parquet'}}", half));
    assert_current();
    assert_int_equal(unlink(delta_at("_delta_log/" V2 ".checkpoint.parquet")), 0);
    remove_commits(0, 0);
    assert_contains(delta_read("", NULL).error, "_sidecars/lost.parquet: it is missing");
}

static void the_last_checkpoint_is_only_a_hint(void)
{
    static const char *const hints[] = {"{\"version\": 2}",
                                        "{\"version\": 1}",
                                        "{\"version\": 3}",
                                        "{\"version\": 99}",
                                        "{\"version\": -5}",
                                        "{\"vers",
                                        ""};
    write_history();
    delta_log(V2 ".checkpoint.parquet", test_printf("%s, %s, %s", start(), one(2), one(3)));
    remove_commits(1, 1);
    for (size_t i = 0; i < DQ_COUNT(hints); i++) {
        test_shell("printf %%s '%s' > %s", hints[i], delta_at("_delta_log/_last_checkpoint"));
        assert_current();
        assert_rows(delta_read("", "0"), "[[1]]");
    }
}

static void a_damaged_commit_is_named_with_its_line(void)
{
    static const char *const cases[][2] = {
        {"{\"add\": {\"size\": 1}}", "4.json: line 1: 'add': it has no path"},
        {"{}\n{\"add\": {\"path\": \"a\"}}", "4.json: line 2: 'add': it has no size"},
        {"{\"remove\": \"2.parquet\"}", "4.json: line 1: 'remove': it is no object"},
        {"{\"txn\": {}}\n{\"remove\": {\"path\": \"2.par", "4.json: line 2"},
        {"", "4.json: the file is empty"},
        {"{}", "4.json: it holds no action"},
        {"{\"add\": [1]}", "it is no object"},
    };
    write_history();
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        test_shell("printf %%s '%s' > %s", cases[i][0],
                   delta_at("_delta_log/00000000000000000004.json"));
        assert_contains(delta_read("", NULL).error, cases[i][1]);
    }
    remove_commits(4, 4);
    assert_int_equal(mkfifo(delta_at("_delta_log/00000000000000000004.json"), 0600), 0);
    assert_int_equal(mkfifo(delta_at("_delta_log/_last_checkpoint"), 0600), 0);
    assert_contains(delta_read("", NULL).error, "4.json: not a regular file");
    delta_numbers("2.parquet", 1, 500, "");
    assert_contains(delta_read("", "3").error, "bytes, and the log says");
}

static void a_reader_feature_or_version_is_refused_by_name(void)
{
    write_history();
    delta_commit(4, WITH_FEATURES("'timestampNtz', 'typeWidening', 'catalogManaged'"));
    delta_commit(5, "{'protocol': {'minReaderVersion': 4}}");
    delta_commit(6, "{'protocol': {'minReaderVersion': 3}}");
    delta_commit(7, WITH_FEATURES("'timestampNtz', 'vacuumProtocolCheck', 'v2Checkpoint'"));
    assert_contains(delta_read("", "4").error, "dqview lacks: 'typeWidening', 'catalogManaged'");
    assert_contains(delta_read("", "5").error, "needs reader version 4");
    assert_contains(delta_read("", "6").error, "no list of reader features");
    assert_current();
}

static void a_path_is_a_uri(void)
{
    const char *root = delta_new();
    delta_numbers("p=a%20b/c d+.parquet", 1, 1, "");
    size_t size = test_read(delta_at("p=a%20b/c d+.parquet")).size;
    static const char *const starts[] = {"", "file:", "file://", "file://localhost"};
    delta_commit(0, "%s", start());
    for (int i = 0; i < (int)DQ_COUNT(starts); i++) {
        delta_commit(2 * i + 1, "{'add': {'path': '%s%s/p=a%%2520b/c%%20d+.parquet', 'size': %zu}}",
                     starts[i], root, size);
        assert_rows(delta_read("", NULL), "[[1]]");
        delta_commit(2 * i + 2, "%s", delta_remove("p=a%2520b/c%20d%2B.parquet", ""));
        assert_rows(delta_read("", NULL), "[]");
    }
}

/* Only paths are worked out here. Nothing is opened. */
static const char *follow(const char *root, const char *uri)
{
    struct buffer path = {0};
    struct dq_error err;
    delta_path_resolve(&path, root, uri);
    const char *text = arena_take_text(test_arena(), &path);
    return delta_path_check(root, text, &err) == DQ_OK ? text : "refused";
}

static void a_log_leads_nowhere_but_to_where_its_table_is(void)
{
    static const char *const cases[][3] = {
        {"s3://b/t", "a%20b", "s3://b/t/a b"},
        {"s3://b/t", "s3a://b/other/a", "s3://b/other/a"},
        {"s3://b/t", "/other/a", "s3://b/other/a"},
        {"s3://b/t", "s3://bb/t/a", "refused"},
        {"s3://b/t", "s3://b@c.invalid/t/a", "refused"},
        {"s3://b/t", "../../c/a", "refused"},
        {"s3://b/t", "%2E%2E/%2e%2e%2Fc/a", "refused"},
        {"s3://b/t", "file:/t/a", "refused"},
        {"s3://b/t", "https://c.invalid/a", "refused"},
        {"/t", "/other/a", "/other/a"},
        {"/t", "https%3A//c.invalid/a", "/t/https://c.invalid/a"},
        {"/t", "s3://b/a", "refused"},
        {"/t", "https://c.invalid/a", "refused"},
        {"/t", "file://c.invalid/a", "refused"},
        {"/t", "dbfs:/a", "refused"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_string_equal(follow(cases[i][0], cases[i][1]), cases[i][2]);
    write_history();
    delta_commit(4, "{'add': {'path': 'dbfs:/a', 'size': 1}}");
    assert_contains(delta_read("", NULL).error, "the log names a file that is not on this machine");
}

static void a_job_reads_only_the_commits_that_are_new(void)
{
    write_history();
    const char *root = delta_at("");
    struct source_request request = {.location = {.paths = &root, .n_paths = 1},
                                     .vfs = vfs_new(test_arena(), NULL, NULL)};
    assert_rows(read_source(request, ""), "[[2], [3], [4]]");
    delta_commit(1, "{'add': 'damaged'}");
    assert_rows(read_source(request, ""), "[[2], [3], [4]]");
    delta_commit(4, "%s", delta_remove("3.parquet", ""));
    assert_rows(read_source(request, ""), "[[2], [4]]");
    assert_contains(delta_read("", NULL).error, "it is no object");

    delta_commit(0, "%s, %s", start(), one(7));
    for (int i = 1; i <= 4; i++)
        delta_commit(i, "{'commitInfo': {}}");
    assert_rows(read_source(request, ""), "[[7]]");
}

TESTS(TEST(commits_add_and_remove_files), TEST(a_version_that_cannot_be_read_says_why),
      TEST(footers_that_are_not_kept_are_read_again), TEST(a_gap_is_an_error),
      TEST(each_kind_of_checkpoint_stands_for_the_commits),
      TEST(an_incomplete_checkpoint_is_passed_over), TEST(the_last_checkpoint_is_only_a_hint),
      TEST(a_damaged_commit_is_named_with_its_line),
      TEST(a_reader_feature_or_version_is_refused_by_name), TEST(a_path_is_a_uri),
      TEST(a_log_leads_nowhere_but_to_where_its_table_is),
      TEST(a_job_reads_only_the_commits_that_are_new))
