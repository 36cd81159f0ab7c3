#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/sources/location.h"
#include "engine/sources/sqlite_query.h"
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
                    "is CSV, not a database");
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

#define THREE_LOGGED_ROWS                                                                          \
    "PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1), (2), (3)"

static void start_reading(struct sqlite_query *query, const char *path)
{
    struct dq_error err;
    bool has_row = false;
    assert_ok(sqlite_query_open(query, path, &(struct source_request){0}, &err));
    assert_ok(sqlite_query_step(query, &has_row, &err));
}

/* Closes the query, and tells how it ended. */
static const char *finish_reading(struct sqlite_query *query)
{
    struct dq_error err;
    dq_status rc = DQ_OK;
    int rows = 0;
    for (bool has_row = true; rc == DQ_OK && has_row; rows++)
        rc = sqlite_query_step(query, &has_row, &err);
    sqlite_query_close(query);
    return rc == DQ_OK ? test_printf("%d rows", rows) : test_printf("%s", err.message);
}

static void a_writer_cannot_change_the_pages_under_a_reader(void)
{
    const char *path = write_database("busy.db", THREE_LOGGED_ROWS);
    struct sqlite_query query;
    start_reading(&query, path);
    struct stat before, after;
    assert_int_equal(stat(path, &before), 0);
    write_database("busy.db",
                   "INSERT INTO t VALUES (zeroblob(99999)); VACUUM; PRAGMA wal_checkpoint");
    assert_int_equal(stat(path, &after), 0);
    assert_int_equal(after.st_size, before.st_size);
    assert_string_equal(finish_reading(&query), "3 rows");
    assert_int_not_equal(access(test_path("busy.db-wal"), F_OK), 0);
    assert_rows(read_table(path, NULL, "SELECT count(*) FROM t"), "[[4]]");
}

/* The superuser may write anywhere, so it reads as another user. */
static void start_reading_without_rights(struct sqlite_query *query, const char *path)
{
    enum { NOBODY = 65534 };
    uid_t user = geteuid();
    assert_int_equal(chmod(test_path(""), 0755) | chmod(test_path("closed"), 0555), 0);
    assert_int_equal(seteuid(user == 0 ? NOBODY : user), 0);
    start_reading(query, path);
    assert_int_equal(seteuid(user) | chmod(test_path("closed"), 0755), 0);
}

static void without_the_right_to_a_log_a_writer_is_still_noticed(void)
{
    test_write("closed/readme", "");
    const char *path = write_database("closed/a.db", THREE_LOGGED_ROWS);
    struct sqlite_query query;
    start_reading_without_rights(&query, path);
    assert_string_equal(finish_reading(&query), "3 rows");
    start_reading_without_rights(&query, path);
    write_database("closed/a.db", "DELETE FROM t");
    assert_contains(finish_reading(&query), "a.db: the database changed while it was read");
}

/* Copies the database and its file with that `suffix` while the writer that ran `sql` has it open.
 */
static const char *copy_while_open(const char *name, const char *suffix, const char *sql)
{
    sqlite3 *writer = NULL;
    assert_int_equal(sqlite3_open(test_path(name), &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(test_shell("mkdir -p copy && cp %s %s%s copy", name, name, suffix).code, 0);
    sqlite3_close(writer);
    return test_path(test_printf("copy/%s", name));
}

static void a_copied_log_is_read_and_left_as_it_was(void)
{
    const char *path = copy_while_open("logged.db", "-wal", THREE_LOGGED_ROWS);
    const char *before = test_shell("cksum copy/logged*").out;
    assert_rows(read_file(path, ""), "[[1], [2], [3]]");
    assert_string_equal(test_shell("cksum copy/logged*").out, before);
}

static void an_unfinished_transaction_is_named(void)
{
    const char *path = copy_while_open("hot.db", "-journal",
                                       "CREATE TABLE t (a); PRAGMA cache_size = 1; BEGIN; INSERT "
                                       "INTO t VALUES (zeroblob(999999))");
    assert_contains(read_file(path, "").error,
                    "hot.db: a writer stopped in the middle of a transaction");
}

TESTS(TEST(reading_leaves_the_callers_own_locks_alone), TEST(each_value_is_judged_by_what_it_holds),
      TEST(tables_views_and_queries_are_chosen_by_name), TEST(reading_creates_and_changes_nothing),
      TEST(a_truncated_database_is_refused), TEST(a_writer_cannot_change_the_pages_under_a_reader),
      TEST(without_the_right_to_a_log_a_writer_is_still_noticed),
      TEST(a_copied_log_is_read_and_left_as_it_was), TEST(an_unfinished_transaction_is_named))
