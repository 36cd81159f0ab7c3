/* What needs neither a server nor libduckdb. tests/servers/ has the rest. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/apart.h"
#include "engine/sources/databases/query_text.h"
#include "engine/sources/databases/tables.h"
#include "tests/support/reading.h"

/* The query with its values after it, or the refusal. */
static const char *bound(const char *query, enum sql_dialect dialect)
{
    struct dq_error err;
    struct query_text text;
    struct buffer out = {0};
    struct location location = {.query = query, .query_partition = "o'k"};
    if (query_text_read(test_arena(), &location, dialect, &text, &err) != DQ_OK)
        return test_printf("%s", err.message);
    query_text_write(&out, &text, "$", "");
    for (size_t i = 0; i < text.n_values; i++)
        buffer_printf(&out, "|%s", text.values[i]);
    return arena_take_text(test_arena(), &out);
}

static void a_partition_becomes_a_parameter(void)
{
    static const char *const cases[][2] = {
        {"\xEF\xBB\xBFx -- y\r\n;\r\n", "x -- y\r\n"},
        {"a={partition};", "a= $1 |o'k"},
        {"'{partition}' 'it''s {partition}%'", " $1   $2 |o'k|it's o'k%"},
        {"a>date '{partition}'", "a>CAST($1 AS date) |o'k"},
        {"a -- {partition};\n/* /* ' */ ; */ ; ; -- end", "a -- {partition};\n/* /* ' */ ; */ "},
        {"$a$;$$;$a$ E'\\';' \";\" a$b$", "$a$;$$;$a$ E'\\';' \";\" a$b$"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_string_equal(bound(cases[i][0], SQL_POSTGRES), cases[i][1]);
    assert_string_equal(bound("[a;] `'` /* /* */{partition}", SQL_SQLITE),
                        "[a;] `'` /* /* */ $1 |o'k");
    static const char *const names[] = {"t_{partition}", "{partition}_t", "\"{partition}\"",
                                        "$${partition}$$", "'{partition}"};
    for (size_t i = 0; i < DQ_COUNT(names); i++)
        assert_contains(bound(names[i], SQL_POSTGRES), "is a value");
    assert_contains(bound("a; b", SQL_POSTGRES), "one SELECT");
    assert_contains(bound(" -- a", SQL_POSTGRES), "one SELECT");
}

static void sqlite_binds_it_too(void)
{
    write_database(
        "a.db",
        "CREATE TABLE t (id INTEGER, day TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'b')");
    test_write_json("t.json", "{'columns': [{'name': 'id', 'type': 'Int64'}]}");
    const char *asked = "dqview validate a.db --schema t.json --query \"SELECT id FROM t WHERE day "
                        "= '{partition}' OR id = {partition}\"";
    assert_contains(test_shell("%s --partition b", asked).out, "passed, 2 rows");
    assert_contains(test_shell("%s --partition 1", asked).out, "passed, 1 row");
    assert_contains(test_shell("%s --partition \"' OR ''='\"", asked).out, "passed, 0 rows");
    assert_contains(test_shell("dqview gate t --from b --to b").out, "read 2 rows of");
    assert_contains(test_shell("%s", asked).err, "--partition");
    assert_contains(test_shell("%s --partition a --query-partition b", asked).err, "not of 'a'");
}

static void an_exact_name_wins(void)
{
    struct dq_error err;
    const json_t *table = NULL;
    const json_t *tables = test_json("[['ab', 's', 'ab'], ['Ab', 's', 'Ab'], ['ab', 'T', 'T.ab']]");
    assert_ok(table_choose(tables, "Ab", &table, &err));
    assert_string_equal(table_statement(test_arena(), table), "SELECT * FROM \"s\".\"Ab\"");
    assert_ok(table_choose(tables, "t.\"ab\"", &table, &err));
    assert_string_equal(table_statement(test_arena(), table), "SELECT * FROM \"T\".\"ab\"");
    assert_refused(table_choose(tables, "AB", &table, &err), "fits 2 tables");
    assert_refused(table_choose(tables, "\"AB\"", &table, &err), "unknown table");
}

static const char *contacted;

/* It lets all but the last pass, so nothing is ever contacted. */
static bool note_contact(struct progress *progress, const char *host)
{
    (void)progress;
    contacted = test_printf("%s %s", contacted, host);
    return !strstr(host, ":9");
}

static const char *hosts_of(const char *address)
{
    struct progress progress = {.may_contact = note_contact};
    contacted = "";
    struct source_request request = {.location = {.paths = &address, .n_paths = 1},
                                     .progress = &progress};
    const char *error = read_source(request, "").error;
    return *contacted ? contacted : error;
}

static void every_real_host_is_shown_first(void)
{
    unsetenv("PGHOSTADDR");
    setenv("PGSERVICEFILE", test_write("services", "[s]\nhost=/none/s\nport=9\n"), true);
    assert_string_equal(hosts_of("postgresql://u:a@b@localhost:9/d"), " localhost:9");
    assert_string_equal(hosts_of("postgresql://localhost:9/d?host=/none/a"), " /none/a:9");
    assert_string_equal(hosts_of("postgresql://localhost:9/d?hostaddr=127.0.0.1"), " 127.0.0.1:9");
    assert_string_equal(hosts_of("postgresql:///d?host=/none/a,/none/b&port=8,9"),
                        " /none/a:8 /none/b:9");
    assert_string_equal(hosts_of("postgresql://?service=s"), " /none/s:9");
    assert_contains(hosts_of("postgresql://localhost:9/d?%68ost=/none/a"), "does not know one");
    assert_contains(hosts_of("postgresql://localhost:9/d?sslcert=/none/a"), "$PGSSLCERT");
}

static void another_form_of_address_is_not_recorded(void)
{
    static const char *const addresses[] = {"jdbc:postgresql://localhost:9/d?password=hush",
                                            "host=/none password=hush"};
    test_write_json("u.json", "{'columns': []}");
    for (size_t i = 0; i < DQ_COUNT(addresses); i++) {
        struct outcome told = test_shell(
            "dqview validate '%s' --schema u.json --asset u --history u.db --format json",
            addresses[i]);
        assert_contains(told.err, "as in postgresql://USER@HOST/DATABASE");
        assert_lacks(told.out, "hush");
        assert_int_equal(test_shell("grep -c hush u.db").code, 1);
    }
}

static void without_libduckdb_the_message_says_how_to_get_it(void)
{
    test_write_bytes("a.bin", (struct bytes){"checksumDUCK@\0\0\0\0\0\0\0", 20});
    struct outcome told = test_shell("DQVIEW_DUCKDB_LIBRARY=/none.so dqview profile a.bin");
    assert_int_equal(told.code, 2);
    assert_contains(told.err, "a.bin: cannot load /none.so");
    assert_contains(told.err, "pip install duckdb");
}

static dq_status send_and_die(void *context, int channel, struct dq_error *err)
{
    (void)context;
    DQ_TRY(apart_send(channel, 7, bytes_of("last words"), err));
    kill(getpid(), SIGKILL);
    return DQ_OK;
}

static dq_status keep_message(void *kept, uint32_t tag, struct bytes message, struct dq_error *err)
{
    (void)err;
    *(const char **)kept = test_printf("%u %.*s", tag, (int)message.size, message.data);
    return DQ_OK;
}

static void a_reader_that_dies_is_an_error(void)
{
    struct dq_error err;
    const char *kept = "";
    struct apart_call call = {.work = send_and_die, .receive = keep_message, .context = &kept};
    assert_refused(apart_run(&call, &err), "died: Killed");
    assert_string_equal(kept, "7 last words");
}

TESTS(TEST(a_partition_becomes_a_parameter), TEST(sqlite_binds_it_too), TEST(an_exact_name_wins),
      TEST(another_form_of_address_is_not_recorded), TEST(every_real_host_is_shown_first),
      TEST(without_libduckdb_the_message_says_how_to_get_it), TEST(a_reader_that_dies_is_an_error))
