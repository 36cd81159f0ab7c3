/* An older history: reading leaves the file as it is, and the first write upgrades it. */
#include "db/migrations.h"
#include "db/queries.h"
#include "tests/support/screen.h"

static struct dq_error err;

static const char *older_history(void)
{
    test_shell("rm -rf old spare; mkdir spare");
    return test_write_bytes("old/history.db", test_read("tests/compatibility/history-1.db"));
}

static void assert_untouched(void)
{
    assert_true(bytes_equal(test_read(test_path("old/history.db")),
                            test_read("tests/compatibility/history-1.db")));
    assert_string_equal(test_shell("ls -A old spare").out, "old:\nhistory.db\n\nspare:\n");
}

static int64_t version_of_file(void)
{
    enum { LAST_BYTE_OF_VERSION = 63 };
    return test_read(test_path("old/history.db")).data[LAST_BYTE_OF_VERSION];
}

static void change_as_an_older_dqview(const char *sql)
{
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(test_path("old/history.db"), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static int64_t number(struct history *history, const char *sql)
{
    int64_t answer = 0;
    assert_ok(sql_number(history, PLAIN_SQL(sql), &answer, &err));
    return answer;
}

static void commands_read_it_and_leave_nothing(void)
{
    static const char *const commands[] = {
        "runs", "status", "show 2", "rows 2 'amount|min_exclusive'", "diff 2 3", "gate orders"};
    older_history();
    for (size_t i = 0; i < DQ_COUNT(commands); i++) {
        struct outcome outcome =
            test_shell("TMPDIR=spare dqview %s --history old/history.db", commands[i]);
        assert_in_range(outcome.code, 0, 1);
        assert_true(outcome.out[0] != '\0');
    }
    assert_untouched();
    assert_int_equal(test_shell("dqview prune --history old/history.db").code, 0);
    assert_int_equal(version_of_file(), migrations_latest());
}

static void the_copy_is_upgraded_and_takes_no_write(void)
{
    struct history *history = NULL;
    const char *path = older_history();
    change_as_an_older_dqview("PRAGMA journal_mode = WAL");
    assert_ok(history_open(path, HISTORY_READ, &history, &err));
    assert_int_equal(number(history, "PRAGMA user_version"), migrations_latest());
    assert_int_equal(number(history, "SELECT count(*) FROM runs"), 8);
    assert_contains(history_path(history), "old/history.db");
    assert_refused(sql_script(history, "DELETE FROM runs", &err), "read-only");
    history_close(history);
    assert_int_equal(version_of_file(), 1);
}

static void a_cancelled_upgrade_changes_nothing(void)
{
    struct history *history = NULL;
    atomic_bool cancel = true;
    const char *path = older_history();
    for (enum history_mode mode = HISTORY_READ; mode <= HISTORY_CREATE; mode++)
        assert_int_equal(history_open_cancellable(path, mode, &cancel, &history, &err),
                         DQ_CANCELLED);
    assert_untouched();
}

static void a_cache_keeps_the_copy_until_the_file_changes(void)
{
    struct history *first = NULL, *second = NULL, *third = NULL;
    struct history_cache *cache = history_cache_new();
    const char *path = older_history();
    assert_ok(history_open_cached(path, HISTORY_READ, NULL, cache, &first, &err));
    assert_ok(history_open_cached(path, HISTORY_READ, NULL, cache, &second, &err));
    assert_ptr_equal(first->db, second->db);
    history_close(second);

    change_as_an_older_dqview("UPDATE runs SET rows = 7 WHERE id = 1");
    assert_ok(history_open_cached(path, HISTORY_READ, NULL, cache, &third, &err));
    history_cache_free(cache);
    assert_int_equal(number(third, "SELECT rows FROM runs WHERE id = 1"), 7);
    assert_int_equal(number(first, "SELECT rows FROM runs WHERE id = 1"), 60);
    history_close(first);
    history_close(third);
}

static void the_browser_follows_the_file(void)
{
    screen_open(older_history(), 100, 24);
    assert_contains(screen_press("2"), "customers");
    assert_untouched();

    change_as_an_older_dqview("UPDATE runs SET rows = 777 WHERE id = 1");
    assert_contains(screen_press(""), "777");
    assert_int_equal(version_of_file(), 1);

    assert_contains(screen_press("1/events<Enter>wOnly a trial<Enter>"), "Waived");
    assert_int_equal(version_of_file(), migrations_latest());
    assert_contains(screen_line("events"), "~");
}

TESTS(TEST(commands_read_it_and_leave_nothing), TEST(the_copy_is_upgraded_and_takes_no_write),
      TEST(a_cancelled_upgrade_changes_nothing),
      TEST(a_cache_keeps_the_copy_until_the_file_changes), TEST(the_browser_follows_the_file))
