/* Paths that were recorded, or stand in a schema or a project, and are now a pipe or a device. */
#include <unistd.h>

#include "engine/workflows/materialize/materialize.h"
#include "tests/support/projects.h"
#include "tests/support/screen.h"

/* A wait that would never end fails the test, and does not stall the suite. */
#define DQVIEW "timeout -s KILL 300 dqview"
enum { GIVE_UP_SECONDS = 1200 };

#define REFUSED ": not a regular file"
#define BACKLOG "validate 'in/{partition}' --schema s.json --asset a"

static const char *const streams[] = {"mkfifo", "ln -s /dev/zero"};

static void write_project(const char *source, const char *store)
{
    alarm(GIVE_UP_SECONDS);
    project_start(test_printf("{'name': 'a', 'source': '%s', 'schema': 's.json', 'store': '%s'}",
                              source, store),
                  "");
    test_write_json("p/s.json",
                    "{'rule_packs': ['pack.json'], 'columns': [{'name': 'n', 'type': 'Int64',"
                    " 'checks': ['min=0']}], 'checks': [{'rule': 'foreign_key', 'columns': ['n'],"
                    " 'references': {'source': 'parent.csv'}}]}");
    test_write_json("p/pack.json", "{'rules': []}");
    test_write("p/parent.csv", "n\n1\n-1\n");
}

static void replace(const char *path, const char *stream)
{
    assert_int_equal(test_shell("cd p; it=$(echo %s); rm -r $it && %s $it", path, stream).code, 0);
}

/* The partition p1 is a folder, which has failed and been quarantined. Then `path` is replaced. */
static void start(const char *path, const char *stream)
{
    write_project("in/{partition}", "out/{partition}.parquet");
    test_write("p/in/p1/1.csv", "n\n1\n-1\n");
    project_materialize("", 1, "a/p1 failed");
    replace(path, stream);
}

static void check(const char *command, int code, const char *words)
{
    struct outcome outcome = test_shell("cd p; " DQVIEW " %s 2>&1", command);
    assert_contains(outcome.out, words);
    assert_int_equal(outcome.code, code);
}

static const char *press(const char *keys)
{
    screen_open(test_path("p/history.db"), 240, 24);
    return screen_press(keys);
}

static void a_source_or_a_file_in_it_is_out_of_reach(void)
{
    static const char *const paths[] = {"in/p1", "in/p1/1.csv"};
    for (size_t i = 0; i < DQ_COUNT(paths) * DQ_COUNT(streams); i++) {
        const char *path = paths[i / DQ_COUNT(streams)], *why = test_printf("%s" REFUSED, path);
        start(path, streams[i % DQ_COUNT(streams)]);
        check("revalidate a p1", 2, why);
        check("rows 1 'n|min' --all", 0, "-1");
        check("gate a", 1, "in/p1");
        assert_contains(press("<Enter>"), "unreachable");
        assert_contains(press("v"), why);
        assert_contains(press("V<Enter><Enter><Enter>"), why);
        check(BACKLOG, 2, why);
        check("materialize", 2, why);
    }
}

static void a_source_that_is_a_file_again_is_validated_again(void)
{
    start("in/p1", "mkfifo");
    project_materialize("", 2, "a/p1 error");
    test_shell("rm p/in/p1");
    test_write("p/in/p1/1.csv", "n\n1\n");
    check("revalidate a p1", 0, "passed");
}

static void a_schema_file_gives_way_to_the_recorded_schema(void)
{
    for (size_t i = 0; i < DQ_COUNT(streams); i++) {
        start("s.json", streams[i]);
        check("rows 1 'n|min' --all", 0, "-1");
        check("gate a", 1, "n|min");
        assert_contains(press("v"), "s.json is not a regular file: used the schema recorded");
        check("revalidate a p1", 1, "s.json is not a regular file: used the schema recorded");
        check("materialize", 2, "s.json" REFUSED);
    }
}

static void a_rule_pack_is_refused(void)
{
    for (size_t i = 0; i < DQ_COUNT(streams); i++) {
        start("pack.json", streams[i]);
        check("rows 1 'n|min' --all", 0, "-1");
        check("gate a", 1, "n|min");
        assert_contains(press("v"), "pack.json" REFUSED);
        check("revalidate a p1", 2, "pack.json" REFUSED);
        check(BACKLOG, 2, "pack.json" REFUSED);
        check("materialize", 2, "pack.json" REFUSED);
    }
}

static void a_parent_fails_its_rule(void)
{
    for (size_t i = 0; i < DQ_COUNT(streams); i++) {
        start("parent.csv", streams[i]);
        check("rows 1 'n|min' --all", 0, "-1");
        check("gate a", 1, "parent.csv");
        check(BACKLOG " --format json", 1, "parent.csv" REFUSED);
        assert_contains(press("v"), "run 2 → run 3");
        check("revalidate a p1 --format json", 1, "parent.csv" REFUSED);
        check("materialize --format json", 1, "parent.csv" REFUSED);
    }
}

static void a_quarantined_copy_counts_as_gone(void)
{
    for (size_t i = 0; i < DQ_COUNT(streams); i++) {
        start("rejected/a/*", streams[i]);
        test_shell("mv p/in p/away");
        check("rows 1 'n|min' --all", 2, "only the stored rows are known");
        check("revalidate a p1", 2, "out of reach");
        assert_contains(press("v"), "out of reach");
        test_shell("mv p/away p/in");
        check("materialize", 1, "not quarantined");
    }
}

static void a_store_is_neither_written_nor_read(void)
{
    static const char *const stores[] = {"a.parquet", "a.db"};
    for (size_t i = 0; i < DQ_COUNT(stores) * DQ_COUNT(streams); i++) {
        const char *store = stores[i / DQ_COUNT(streams)], *why = test_printf("%s" REFUSED, store);
        struct dq_error err;
        struct source *stored = NULL;
        write_project("in.csv", store);
        test_write("p/in.csv", "n\n1\n");
        project_materialize("", 0, "a passed stored");
        replace(store, streams[i % DQ_COUNT(streams)]);
        check("materialize", 2, why);
        const char *project = test_path("p/dqview.json");
        assert_refused(stored_asset_open(test_arena(), project, "a", NULL, &stored, &err), why);
    }
}

static void the_browser_takes_no_pipe_by_name(void)
{
    start("in/p1", "mkfifo");
    test_shell("mkfifo p/pipe.md");
    const char *pipe = test_path("p/pipe.md");
    assert_contains(press(test_printf("2e<Ctrl-U>%s<Enter>y<Enter>", pipe)), "pipe.md" REFUSED);
    assert_contains(press(test_printf("V<Ctrl-U><Enter><Enter><Ctrl-U>%s<Enter>", pipe)),
                    "pipe.md" REFUSED);
    assert_contains(press("V<Ctrl-U>-<Enter><Enter><Enter>"), "standard input");
}

static void a_pipe_that_a_command_names_is_read(void)
{
    static const char *const commands[] = {
        "echo 'n\n1' > in/p1 & " DQVIEW " revalidate a p1 --source in/p1",
        "echo 'n\n1' > in/p1 & " DQVIEW " validate in/p1 --schema s.json",
        "echo 'n\n1' > in/p1 & " DQVIEW " profile in/p1",
        "mkfifo fifo; cat s.json > fifo & echo 'n\n1' | " DQVIEW
        " revalidate a p1 --source - --schema fifo",
    };
    start("in/p1", "mkfifo");
    for (size_t i = 0; i < DQ_COUNT(commands); i++)
        assert_int_equal(test_shell("cd p; %s", commands[i]).code, 0);
}

TESTS(TEST(a_source_or_a_file_in_it_is_out_of_reach),
      TEST(a_source_that_is_a_file_again_is_validated_again),
      TEST(a_schema_file_gives_way_to_the_recorded_schema), TEST(a_rule_pack_is_refused),
      TEST(a_parent_fails_its_rule), TEST(a_quarantined_copy_counts_as_gone),
      TEST(a_store_is_neither_written_nor_read), TEST(the_browser_takes_no_pipe_by_name),
      TEST(a_pipe_that_a_command_names_is_read))
