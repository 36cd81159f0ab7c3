/* TABLE/key=value, and when such a part of a table has changed. */
#include "engine/sources/source_watch.h"
#include "tests/support/delta.h"

#define FIELDS                                                                                     \
    COLUMN_N ", {'name': 'day', 'type': 'date'}, {'name': 'hour', 'type': 'integer'}, {'name': "   \
             "'shop', 'type': 'string'}"
#define KEYS "'day', 'hour', 'shop'"

static const char *add(int n, const char *day, const char *hour, const char *shop)
{
    return delta_numbers(test_printf("Xy/%d.parquet", n), n, n,
                         test_printf("'day': '%s', 'hour': '%s', 'shop': '%s'", day, hour, shop));
}

/* No folder is named after a value. */
static void write_table(void)
{
    delta_new();
    delta_commit(0, PROTOCOL ", %s, %s, %s, %s, %s", delta_metadata(FIELDS, KEYS, "none"),
                 add(1, "2026-12-01", "3", "a/b 5%"), add(2, "2026-12-01", "10", "_x"),
                 add(3, "2026-12-02", "03", ""), add(4, "2026-12-03", "3", "a"));
    delta_commit(1, "%s", delta_remove("Xy/4.parquet", ""));
}

static const char *numbers(struct table_read read)
{
    const char *text = read.error;
    for (size_t i = 0; i < json_array_size(read.rows); i++)
        text = test_printf("%s%lld", text,
                           json_integer_value(json_array_get(json_array_get(read.rows, i), 0)));
    return text;
}

static void keys_select_through_the_log(void)
{
    static const char *const cases[][2] = {
        {"day=2026-12-01", "12"}, {"day=2026-12-01//", "12"},
        {"hour=003", "13"},       {"hour=3/day=2026-12-02", "3"},
        {"shop=a%2Fb 5%25", "1"}, {"%73hop=a%2fb%205%", "1"},
        {"shop=", "3"},           {"shop=__HIVE_DEFAULT_PARTITION__", "3"},
    };
    write_table();
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_string_equal(numbers(delta_read(cases[i][0], NULL)), cases[i][1]);
    assert_rows(delta_read("day=2026-12-03", "0"), "[[4, '2026-12-03', 3, 'a']]");
    assert_contains(test_shell("cd %s && dqview profile hour=10", delta_at("")).out, "1 row");
}

static void a_value_under_its_key_in_another_case_is_no_null(void)
{
    delta_new();
    delta_commit(0, PROTOCOL ", %s, %s, %s",
                 delta_metadata(COLUMN_N ", {'name': 'hour', 'type': 'integer'}", "'Hour'", "none"),
                 delta_numbers("a.parquet", 1, 1, "'Hour': '-3'"),
                 delta_numbers("b.parquet", 2, 2, ""));
    assert_rows(delta_read("", NULL), "[[1, -3], [2, null]]");
}

static void a_selection_of_nothing_is_an_error(void)
{
    write_table();
    assert_contains(delta_read("day=2026-12-03", NULL).error,
                    "version 1 of the Delta table has no file in");
    assert_contains(delta_read("hour=3/hour=10", NULL).error, "has no file in");
    assert_contains(
        delta_read("n=1", NULL).error,
        "'n' is no partition column of the Delta table, which has 'day', 'hour', 'shop'");
    assert_contains(delta_read("day=monday", NULL).error, "'day': the value is no Date");
    assert_contains(delta_read("Xy", NULL).error, "name that table by itself");
    assert_contains(delta_read("..", NULL).error, "is a Delta table");
}

static struct table_read read_both(const char *first, const char *second)
{
    const char *paths[] = {delta_at(first), delta_at(second)};
    return read_source((struct source_request){.location = {.paths = paths, .n_paths = 2}}, "");
}

static void several_paths_are_partitions_of_one_table(void)
{
    write_table();
    assert_string_equal(numbers(read_both("day=2026-12-01", "hour=3")), "123");
    assert_contains(read_both("hour=3", "hour=4").error, "has no file in");
    assert_contains(read_both("hour=3", "_delta_log").error,
                    "must all be partitions of one Delta table");
    assert_contains(read_both("Xy/1.parquet", "Xy/4.parquet").error, "is a Delta table");
}

static void one_file_of_a_table_is_read_as_a_file(void)
{
    write_table();
    delta_numbers("v=1.parquet", 9, 9, "");
    assert_rows(delta_read("Xy/4.parquet", NULL), "[[4]]");
    assert_contains(delta_read("v=1.parquet", NULL).notes,
                    "this one file says nothing of the whole");
}

/* Each label with the rows that it selects. */
static const char *labels(const char *pattern)
{
    const char *path = delta_at(pattern), **found = NULL, *text = "";
    struct dq_error err;
    size_t count = 0;
    if (source_partitions(test_arena(),
                          &(struct source_request){.location = {.paths = &path, .n_paths = 1}},
                          ACROSS_FOLDERS, &found, &count, &err) != DQ_OK)
        return test_printf("%s", err.message);
    for (size_t i = 0; i < count; i++)
        text =
            test_printf("%s%s:%s;", text, found[i],
                        numbers(delta_read(pattern_expand(test_arena(), pattern, found[i]), NULL)));
    return text;
}

static void a_pattern_matches_the_live_partitions(void)
{
    write_table();
    assert_string_equal(labels("day={partition}"), "2026-12-01:12;2026-12-02:3;");
    assert_string_equal(labels("hour={partition}/"), "3:13;10:2;");
    assert_string_equal(labels("day={partition}/hour=10"), "2026-12-01:2;");
    assert_string_equal(labels("day=2026-{partition}-02"), "12:3;");
    assert_string_equal(labels("day=2025-{partition}"), "");
    assert_string_equal(labels("shop={partition}"),
                        "%5F_HIVE_DEFAULT_PARTITION__:3;%5Fx:2;a%2Fb 5%25:1;");
    assert_string_equal(labels("hour=10/{partition}"), "day=2026-12-01/shop=_x:2;");
    assert_contains(labels("week={partition}"), "'week' is no partition column");
    assert_contains(labels("day={partition}/week={partition}"), "'week' is no partition column");
    assert_contains(labels("{partition}.parquet"), "is named key=value");
}

static enum presence presence_of(const char *selection)
{
    const char *path = delta_at(selection);
    enum presence presence = PRESENCE_UNKNOWN;
    struct dq_error err;
    assert_ok(source_look(&(struct source_request){.location = {.paths = &path, .n_paths = 1}},
                          &presence, &err));
    return presence;
}

static void the_log_and_no_folder_tells_whether_a_partition_is_there(void)
{
    write_table();
    delta_numbers("day=2026-12-03/left.parquet", 1, 1, "");
    assert_int_equal(presence_of("day=2026-12-01"), PRESENCE_THERE);
    assert_int_equal(presence_of("day=2026-12-03"), PRESENCE_GONE);
    assert_int_equal(presence_of("day=2026-12-04"), PRESENCE_GONE);
    delta_commit(3, "{'commitInfo': {}}");
    assert_int_equal(presence_of("day=2026-12-04"), PRESENCE_UNKNOWN);
}

static const char *hash_of(const char *selection)
{
    const char *path = delta_at(selection);
    struct fingerprint now;
    struct dq_error err;
    assert_ok(source_fingerprint(
        &(struct source_request){.location = {.paths = &path, .n_paths = 1}}, &now, &err));
    return test_printf("%s", now.hash);
}

static void only_its_own_files_and_the_schema_change_a_partition(void)
{
    write_table();
    const char *before = hash_of("hour=10"), *file = add(2, "2026-12-01", "10", "_x");
    const char *changes[] = {
        add(5, "2026-12-01", "10", "_x"),
        add(2, "2026-12-01", "10", "y"),
        delta_add(
            "Xy/2.parquet",
            test_printf("'partitionValues': {'day': '2026-12-01', 'hour': '10', 'shop': '_x'}, %s",
                        delta_inline(delta_bitmap((const int[]){0, -1}), 1))),
        delta_metadata(FIELDS ", {'name': 'new', 'type': 'long'}", KEYS, "none"),
    };
    for (size_t i = 0; i < DQ_COUNT(changes); i++) {
        delta_commit(2, "%s", changes[i]);
        assert_string_not_equal(hash_of("hour=10"), before);
    }
    delta_commit(2, "%s, %s", add(6, "2026-12-01", "11", "a"), file);
    assert_string_equal(hash_of("hour=10"), before);
    delta_log("00000000000000000002.checkpoint.parquet",
              test_printf(PROTOCOL ", %s, %s", file, delta_metadata(FIELDS, KEYS, "none")));
    test_shell("rm -r %s", delta_at("Xy"));
    assert_string_equal(hash_of("hour=10"), before);
}

static void a_commit_during_a_run_is_no_error(void)
{
    write_table();
    const char *path = delta_at("hour=10"), *before = hash_of("hour=10");
    struct source_request request = {.location = {.paths = &path, .n_paths = 1}};
    struct source_watch watch = {0};
    struct source *source = NULL;
    struct dq_error err;
    assert_ok(source_watch_open(&watch, &request, &source, &err));
    delta_commit(2, "%s", delta_remove("Xy/2.parquet", ""));
    source_close(source);
    assert_ok(source_watch_finish(&watch, DQ_OK, &err));
    assert_string_equal(watch.fingerprint.hash, before);
    assert_string_equal(watch.fingerprint.table_version, "1");
}

static void sensitive_values_are_concealed(void)
{
    delta_new();
    delta_commit(0, "{'protocol': {'minReaderVersion': 2}}, %s, %s",
                 delta_metadata("{'name': 'who', 'type': 'string', 'metadata': "
                                "{'delta.columnMapping.physicalName': 'old'}}",
                                "'who'", "name"),
                 delta_numbers("old=ann/a.parquet", 1, 1, "'old': 'ann'"));
    assert_json(read_file(delta_at(""), "!who String").files,
                test_printf("['%s']", delta_at("old=*/a.parquet")));
    assert_contains(read_file(delta_at("who=bob"), "!who String").error, "/who=*");
    test_shell("rm %s", delta_at("old=ann/a.parquet"));
    assert_contains(read_file(delta_at(""), "!who String").error,
                    "/old=*/a.parquet: version 0 needs");
}

TESTS(TEST(keys_select_through_the_log), TEST(a_selection_of_nothing_is_an_error),
      TEST(several_paths_are_partitions_of_one_table), TEST(one_file_of_a_table_is_read_as_a_file),
      TEST(a_pattern_matches_the_live_partitions),
      TEST(the_log_and_no_folder_tells_whether_a_partition_is_there),
      TEST(only_its_own_files_and_the_schema_change_a_partition),
      TEST(a_commit_during_a_run_is_no_error), TEST(sensitive_values_are_concealed),
      TEST(a_value_under_its_key_in_another_case_is_no_null))
