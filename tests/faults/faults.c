#include "tests/faults/faults.h"

#include <stdio.h>
#include <stdlib.h>

#include "db/queries.h"
#include "db/sql.h"

static char moment[1024]; /* of the try that is being checked; a failed check leaves it set */

__attribute__((destructor)) static void tell_moment(void)
{
    if (moment[0])
        fprintf(stderr, "The last failure was with: %s\n", moment);
}

static struct outcome try_at(const struct trial *trial, long at)
{
    snprintf(moment, sizeof moment, "FAULT=%s FAULT_AT=%ld %s", trial->fault, at, trial->command);
    return test_shell("mkdir -p tmp; export TMPDIR=$PWD/tmp; %s && %s",
                      trial->prepare ? trial->prepare : "true", moment);
}

size_t fault_try(const struct trial *trial)
{
    tell_moment();
    struct outcome unharmed = try_at(trial, 0);
    size_t calls = strtoul(test_read(test_path(".calls")).data, NULL, 10), changed = 0;
    assert_true(calls > 0);
    trial->check(unharmed, unharmed);
    size_t tries = getenv("FAULT_SWEEP") ? calls : DQ_MIN(trial->tries, calls);
    uint64_t seed = 1;
    for (size_t i = 0; i < tries; i++) {
        /* One from each equal stretch, so that no phase is missed. */
        size_t first = i * calls / tries, end = (i + 1) * calls / tries;
        struct outcome outcome =
            try_at(trial, (long)(1 + first + test_random(&seed) % (end - first)));
        trial->check(outcome, unharmed);
        changed += outcome.code != unharmed.code;
    }
    moment[0] = '\0';
    return changed;
}

/* The locale is C, because one that fails to load would rightly change the output to ASCII. */
const char *fault_starved(const char *arguments)
{
    const char *sweep = getenv("FAULT_SWEEP");
    const char *program = sweep && strcmp(sweep, "fast") == 0 ? FAST : SANITIZED;
    return test_printf("LC_ALL=C %s %s", program, arguments);
}

void fault_write_orders(size_t rows, bool failing)
{
    test_write_json("orders.json", "{'columns': ["
                                   "{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                                   "{'name': 'amount', 'type': 'Int64', 'checks': ['min=0']},"
                                   "{'name': 'platform', 'type': 'String'}]}");
    struct buffer text = {0};
    buffer_puts(&text, "id,amount,platform\n");
    for (size_t id = 0; id < rows; id++) {
        bool wrong = failing && id % 10 == 0;
        buffer_printf(&text, "%zu,%s%zu,%s\n", id, wrong ? "-" : "", 1 + id % 97,
                      wrong ? "android" : "web");
    }
    test_write_bytes("orders.csv", buffer_bytes(&text));
    buffer_free(&text);
}

static int append_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(text, "%s%s", values[i] ? values[i] : "NULL", i + 1 < count ? " " : "\n");
    return 0;
}

static const char *query_as_text(struct history *history, const char *sql)
{
    struct buffer text = {0};
    assert_int_equal(sqlite3_exec(history->db, sql, append_row, &text, NULL), SQLITE_OK);
    return arena_take_text(test_arena(), &text);
}

static void describe_runs(struct history *history, struct buffer *text)
{
    struct dq_error err;
    struct run_list runs;
    assert_ok(history_runs(history, test_arena(), &(struct run_filter){0}, &runs, &err));
    for (size_t i = 0; i < runs.count; i++) {
        struct run *run = NULL;
        assert_ok(history_load_run(history, runs.items[i].id, HISTORY_EVIDENCE, &run, &err));
        run_describe(text, run);
        for (const struct rule_result *rule = run->rules; rule < run->rules + run->n_rules; rule++)
            buffer_printf(text, " %zu", rule->evidence ? rule->evidence->keys.count : 0);
        buffer_putc(text, '\n');
        run_free(run);
    }
}

const char *fault_history_state(void)
{
    struct dq_error err;
    struct history *history = NULL;
    assert_ok(history_open(test_path("history.db"), HISTORY_CREATE, &history, &err));
    assert_string_equal(query_as_text(history, "PRAGMA integrity_check; PRAGMA foreign_key_check"),
                        "ok\n");
    const char *count_rows =
        query_as_text(history, "SELECT format('SELECT %Q, count(*) FROM %s;', name, name)"
                               " FROM sqlite_schema WHERE type = 'table' ORDER BY name");
    struct buffer text = {0};
    buffer_puts(&text, query_as_text(history, count_rows));
    describe_runs(history, &text);
    history_close(history);
    return arena_take_text(test_arena(), &text);
}

void assert_no_litter(void)
{
    struct outcome found =
        test_shell("find . -name '*.tmp' -o -name '*-journal' -o -path './tmp/*'");
    assert_string_equal(found.out, "");
}

void assert_could_not_run(struct outcome outcome, const char *words)
{
    if (outcome.code != 2)
        fail_with(test_printf("exit %d: %s", outcome.code, outcome.err), __FILE__, __LINE__);
    const char *newline = memrchr(outcome.err, '\n', DQ_MAX(strlen(outcome.err), (size_t)1) - 1);
    assert_contains(newline ? newline + 1 : outcome.err, words);
}
