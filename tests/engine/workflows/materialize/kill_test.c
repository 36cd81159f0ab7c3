/* A child process stores new rows over old ones, and dies before the Nth write to any database, or
 * once a file reaches N bytes. */
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/workflows/materialize/materialize.h"
#include "tests/support/projects.h"

enum { OLD_ROWS = 300, NEW_ROWS = 500 };

static int writes_left;

static ssize_t write_or_die(int fd, const void *data, size_t size, off_t offset)
{
    if (writes_left-- == 0)
        raise(SIGKILL);
    return pwrite(fd, data, size, offset);
}

static dq_status expect_no_failure(void *context, const struct run_outcome *outcome,
                                   struct dq_error *err)
{
    (void)context;
    return outcome->failure ? dq_fail(err, "%s", outcome->failure) : DQ_OK;
}

static void ignore_asset(void *context, const struct asset *asset, size_t found, size_t current)
{
    (void)context, (void)asset, (void)found, (void)current;
}

static void materialize_here(void)
{
    struct dq_error err;
    struct project project;
    struct history *history = NULL;
    struct materialization *all = NULL;
    struct materialize_request request = {.project = &project,
                                          .options.threads = 1,
                                          .listener = {expect_no_failure, NULL},
                                          .on_asset = ignore_asset};
    assert_ok(project_load(test_arena(), test_path("p/dqview.json"), &project, &err));
    assert_ok(materialization_plan(&request, &all, &err));
    assert_ok(history_open(project.history, HISTORY_CREATE, &history, &err));
    assert_ok(materialization_run(all, history, &err));
    materialization_free(all);
    history_close(history);
}

static bool is_killed(int writes, rlim_t bytes)
{
    pid_t child = fork();
    if (child == 0) {
        sqlite3_vfs *files = sqlite3_vfs_find(NULL);
        writes_left = writes;
        files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)write_or_die);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
        signal(SIGXFSZ, SIG_DFL);
        materialize_here();
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status);
}

static void write_source(int rows)
{
    struct buffer text = {0};
    buffer_puts(&text, "id,version\n");
    for (int i = 0; i < rows; i++)
        buffer_printf(&text, "%d,%d\n", i, rows);
    test_write("p/in/a.csv", buffer_text(&text));
    buffer_free(&text);
}

static int64_t rows_in_store(void)
{
    const json_t *rows = project_rows("t", "a", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        assert_int_equal(json_integer_value(json_array_get(json_array_get(rows, i), 1)),
                         json_array_size(rows));
    return (int64_t)json_array_size(rows);
}

static int64_t rows_in_history(void)
{
    struct dq_error err;
    struct history *history = NULL;
    struct run *run = NULL;
    int64_t id = 0;
    assert_ok(history_open(test_path("p/history.db"), HISTORY_READ, &history, &err));
    assert_ok(history_newest_stored_run(history, "t", "a", &id, &err));
    assert_ok(history_load_run(history, id, HISTORY_SUMMARY, &run, &err));
    int64_t rows = test_number(dq_json_member(run->extra, "stored"), "rows");
    run_free(run);
    history_close(history);
    return rows;
}

static void start(const char *store)
{
    project_start(test_printf("{'name': 't', 'source': 'in/{partition}.csv', 'schema': 's.json',"
                              " 'store': '%s'}",
                              store),
                  "{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                  "{'name': 'version', 'type': 'Int64'}");
    write_source(OLD_ROWS);
    materialize_here();
}

static void survives_kills(const char *store)
{
    uint64_t seed = 6;
    bool saw_old = false, saw_unclaimed_new = false, killed = true;
    start(store);
    for (int writes = 0; killed; writes += 1 + (int)(test_random(&seed) % 7)) {
        write_source(NEW_ROWS);
        killed = is_killed(writes, RLIM_INFINITY);
        int64_t stored = rows_in_store(), claimed = rows_in_history();
        assert_true(stored == OLD_ROWS || stored == NEW_ROWS);
        assert_true(claimed == OLD_ROWS || stored == NEW_ROWS);
        assert_true(killed || claimed == NEW_ROWS);
        saw_old |= stored == OLD_ROWS;
        saw_unclaimed_new |= stored != claimed;
        /* Even where the history's last "stored" is of this very source. */
        write_source(OLD_ROWS);
        materialize_here();
        assert_int_equal(rows_in_store(), OLD_ROWS);
    }
    assert_true(saw_old && saw_unclaimed_new);
}

static void sqlite_holds_the_old_rows_or_the_new(void)
{
    survives_kills("w.db");
}

static void parquet_holds_the_old_rows_or_the_new(void)
{
    survives_kills("lake/{partition}.parquet");
}

static void a_half_written_file_is_not_seen_and_is_cleared_away(void)
{
    start("lake/{partition}.parquet");
    write_source(NEW_ROWS);
    assert_true(is_killed(-1, 100));
    assert_contains(test_shell("ls -A p/lake").out, ".tmp");
    assert_int_equal(rows_in_store(), OLD_ROWS);
    materialize_here();
    assert_string_equal(test_shell("ls -A p/lake").out, "a.parquet\n");
    assert_int_equal(rows_in_store(), NEW_ROWS);
}

TESTS(TEST(sqlite_holds_the_old_rows_or_the_new), TEST(parquet_holds_the_old_rows_or_the_new),
      TEST(a_half_written_file_is_not_seen_and_is_cleared_away))
