#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "engine/sources/location.h"
#include "tests/support/reading.h"

static struct table_read read_table(const char *path, const char *table, const char *query)
{
    return read_source(
        (struct source_request){
            .location = {.paths = &path, .n_paths = 1, .table = table, .query = query}},
        "");
}

static void each_value_is_judged_by_what_it_holds(void)
{
    const char *path = write_database(
        "stock ?#%.bin", "CREATE TABLE stock (units INTEGER, label TEXT);"
                         "INSERT INTO stock VALUES (7, 'a'), ('12 boxes', ''), (2.5, NULL),"
                         " (NULL, x'6869'), (9007199254740993, CAST(x'ff' AS TEXT))");
    struct table_read read = read_file(path, "units Int64; label String");
    assert_rows(read,
                "[[7, 'a'], [{'unreadable': '12 boxes'}, ''], [{'unreadable': '2.5'}, null],"
                " [null, {'unreadable': 'hi'}], [9007199254740993, {'unreadable': '\\\\xff'}]]");
    assert_json(read.places, "[1, 2, 3, 4, 5]");
    assert_string_equal(read_file(path, "").columns, "units String; label Binary");
}

static void tables_views_and_queries_are_chosen_by_name(void)
{
    const char *path = write_database(
        "shop.db", "CREATE TABLE orders (id); INSERT INTO orders VALUES (1), (2);"
                   "CREATE VIEW \"a \"\"late\"\" one\" AS SELECT max(id) FROM orders");
    assert_rows(read_table(path, "ORDERS", NULL), "[[1], [2]]");
    assert_rows(read_table(path, "a \"late\" one", NULL), "[[2]]");
    assert_rows(read_table(path, NULL, "SELECT id * 2 FROM orders;"), "[[2], [4]]");
    assert_contains(read_table(path, NULL, NULL).error, "name the table with the option 'table'");
    assert_contains(read_table(path, "order", NULL).error, "'order'; did you mean 'orders'?");
    assert_contains(read_table(path, NULL, "SELECT id, id FROM orders").error,
                    "two columns are named 'id'");
    assert_contains(read_table(test_write("a.csv", "a\n"), "orders", NULL).error,
                    "is CSV, not SQLite");
}

static void reading_creates_and_changes_nothing(void)
{
    const char *path = write_database("wal.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (a);"
                                                "INSERT INTO t VALUES (1)");
    struct bytes before = test_read(path);
    assert_contains(read_table(path, NULL, "DELETE FROM t RETURNING a").error,
                    "must be one SELECT");
    assert_contains(read_table(path, NULL, "SELECT 1; DELETE FROM t").error, "must be one SELECT");
    assert_rows(read_table(path, NULL, NULL), "[[1]]");
    assert_true(bytes_equal(before, test_read(path)));
    assert_int_not_equal(access(test_path("wal.db-wal"), F_OK), 0);
    assert_int_not_equal(access(test_path("wal.db-shm"), F_OK), 0);
}

static void a_truncated_database_is_refused(void)
{
    const char *path = write_database(
        "cut.db", "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
                  " WHERE i < 5000) SELECT i FROM n");
    assert_json(json_array_get(read_file(path, "").places, 4999), "5000");
    assert_int_equal(truncate(path, 12288), 0);
    assert_contains(read_file(path, "").error, "cut.db: database disk image is malformed");
}

/* A lock of the open-file kind conflicts with this process's own too, so it can tell of them. */
static bool is_locked(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    assert_int_equal(fcntl(fd, F_OFD_GETLK, &lock), 0);
    return lock.l_type != F_UNLCK;
}

static void reading_leaves_the_callers_own_locks_alone(void)
{
    const char *path = write_database("held.db", "CREATE TABLE t (id); INSERT INTO t VALUES (1)");
    int fd = open(path, O_RDONLY);
    sqlite3 *writer = NULL;
    assert_int_equal(sqlite3_open(path, &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN IMMEDIATE", NULL, NULL, NULL), SQLITE_OK);
    struct dq_error err;
    struct fingerprint fingerprint;
    assert_rows(read_file(path, ""), "[[1]]");
    assert_ok(source_fingerprint(
        &(struct source_request){.location = {.paths = &path, .n_paths = 1}}, &fingerprint, &err));
    assert_true(is_locked(fd));
    sqlite3_close(writer);
    assert_false(is_locked(fd));
    close(fd);
}

TESTS(TEST(reading_leaves_the_callers_own_locks_alone), TEST(each_value_is_judged_by_what_it_holds),
      TEST(tables_views_and_queries_are_chosen_by_name), TEST(reading_creates_and_changes_nothing),
      TEST(a_truncated_database_is_refused))
