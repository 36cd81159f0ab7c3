#include <sqlite3.h>

#include "engine/run/validate.h"
#include "tests/support/reading.h"

static const char *hash_of(const char *path, const char *table)
{
    struct dq_error err;
    struct fingerprint fingerprint;
    struct source_request request = {.location = {.paths = &path, .n_paths = 1, .table = table}};
    assert_ok(source_fingerprint(&request, &fingerprint, &err));
    return test_printf("%s", fingerprint.hash);
}

static struct location_version version_of(const char *path)
{
    struct dq_error err;
    struct location_version version;
    assert_ok(source_version(&(struct source_request){.location = {.paths = &path, .n_paths = 1}},
                             &version, &err));
    return version;
}

static void only_content_counts(void)
{
    const char *path = test_write("a.csv", "a\n1\n"), *hash = hash_of(path, NULL);
    uint64_t exact = version_of(path).exact;
    assert_string_equal(hash_of(test_write("b.csv", "a\n1\n"), NULL), hash);
    assert_int_equal(version_of(path).exact, exact);
    test_write("a.csv", "a\n12\n");
    assert_string_not_equal(hash_of(path, NULL), hash);
    assert_int_not_equal(version_of(path).exact, exact);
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
    struct location_version before = version_of(path);
    write_database("a.db", "CREATE TABLE other (a)");
    assert_string_equal(hash_of(path, "t"), hash);
    assert_int_equal(version_of(path).exact, before.exact);
    assert_int_not_equal(version_of(path).shared, before.shared);
    write_database("a.db", "UPDATE t SET a = '1'");
    assert_string_not_equal(hash_of(path, "t"), hash);
}

/* The hashes that the first release recorded for this data. */
static void hashes_stay_as_histories_hold_them(void)
{
    const char *path = write_database(
        "pinned.db",
        "CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 'x'), (2.5, NULL), (x'00ff', '')");
    assert_string_equal(hash_of(path, "t"), "1ae3962802584956bfe75719379b5a30");
    assert_string_equal(hash_of(test_write("pinned.csv", "a\n1\n"), NULL),
                        "88628656e70b863b619fa490c55d4bde");
}

static struct {
    const char *database; /* if set, each scan writes `sql` to it once it is under way */
    const char *sql;
    int scans;
} spy;

static void count_scan(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    if (sqlite3_value_int(values[0]) == 1 && spy.scans++ == 0 && spy.sql)
        write_database(spy.database, spy.sql);
    sqlite3_result_value(context, values[0]);
}

static int add_spy(sqlite3 *db)
{
    return sqlite3_create_function(db, "spy", 1, SQLITE_UTF8, NULL, count_scan, NULL, NULL);
}

/* A key, a group rule and an inferred column each read the rows once more. */
static dq_status validate_spied(const char *name, const char *meanwhile, struct dq_error *err)
{
    const char *path = write_database(
        name, "PRAGMA journal_mode = WAL; CREATE TABLE t (id, x); CREATE TABLE other (a);"
              "INSERT INTO t VALUES (1, 5), (2, 6), (2, 7)");
    sqlite3 *writer = NULL;
    assert_int_equal(sqlite3_open(path, &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "SELECT * FROM t", NULL, NULL, NULL), SQLITE_OK);
    struct request request = {
        .source = {.paths = &path, .n_paths = 1, .query = "SELECT spy(id) AS id, x FROM t"},
        .schema = test_json("{'name': 'T', 'extra_columns': 'keep', 'columns': [{'name': 'id', "
                            "'type': 'Int64', 'primary_key': true}]}"),
        .filter.where = "id > 0"};
    struct run *run = NULL;
    spy.database = name, spy.sql = meanwhile, spy.scans = 0;
    sqlite3_auto_extension((void (*)(void))add_spy);
    dq_status rc = validate(&request, &(struct run_context){0}, &run, err);
    sqlite3_reset_auto_extension();
    sqlite3_close(writer);
    assert_true(rc != DQ_OK || run->failed_rows == 2);
    run_free(run);
    return rc;
}

static void a_table_is_scanned_once_and_again_only_after_a_write(void)
{
    struct dq_error err;
    assert_ok(validate_spied("still.db", NULL, &err));
    assert_int_equal(spy.scans, 1);
    assert_ok(validate_spied("busy.db", "INSERT INTO other VALUES (1)", &err));
    assert_int_equal(spy.scans, 2);
    assert_refused(validate_spied("moving.db", "UPDATE t SET x = 0", &err), "changed while");
    assert_int_equal(spy.scans, 2);
}

static void a_table_of_many_pieces_keeps_its_order_and_places(void)
{
    const char *path = write_database(
        "long.db",
        "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        "WHERE i < 70000) SELECT i FROM n");
    struct table_read read = read_file(path, "i Int64");
    assert_true(read.n_pieces > 1);
    assert_int_equal(json_array_size(read.rows), 70000);
    for (size_t i = 0; i < 70000; i++) {
        assert_int_equal(json_integer_value(json_array_get(json_array_get(read.rows, i), 0)),
                         i + 1);
        assert_int_equal(json_integer_value(json_array_get(read.places, i)), i + 1);
    }
}

TESTS(TEST(hashes_stay_as_histories_hold_them),
      TEST(a_table_is_scanned_once_and_again_only_after_a_write),
      TEST(a_table_of_many_pieces_keeps_its_order_and_places), TEST(only_content_counts),
      TEST(the_names_of_folders_are_content), TEST(of_a_database_only_the_table_counts))
