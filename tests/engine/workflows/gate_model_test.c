/* Random deliveries, schema edits, waivers, imports, prunes, schedules and stores through the real
 * commands. After each, the gate may be open only where `is_good` says so. $DQVIEW_TEST_SEEDS plays
 * more. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/workflows/gate.h"
#include "tests/support/histories.h"

enum { HOURS = 6, ROWS = 3, STEPS = 60, NO_FILE = -1 };
enum cell { GOOD, BAD, NULLED, DELETED };
enum edition { STRICT, LOOSE, UNCHECKABLE };

/* A delivery is a number with a cell for each row, in two bits. */
struct hour {
    int file, checked, stored; /* deliveries */
    int judged;                /* the last whose rows were read */
    bool has_run, is_whole;    /* the newest run: there is one, and it ran every rule */
    bool is_imported;          /* which has no file to go by */
    bool absence_is_waived;
    unsigned owed;   /* rows that failed, and were neither seen repaired nor waived */
    uint64_t waived; /* deliveries, since the last that had no bad row */
};

static struct {
    struct hour hours[HOURS];
    enum edition edition;
    bool has_store, rhythm_is_known;
    bool files_are_known; /* a run that read one is sure to be left */
    uint64_t seed;
    const char *story;
    int opened, shut;
} model;

/* --- The oracle */

static bool is_good(const struct hour *hour)
{
    if (!hour->has_run)
        return hour->absence_is_waived &&
               (hour->file == NO_FILE || hour->is_imported || !model.files_are_known);
    if (hour->checked == NO_FILE)
        return hour->file == NO_FILE && hour->absence_is_waived && !hour->owed;
    return hour->checked == hour->file && hour->is_whole && !hour->owed &&
           (!model.has_store || hour->stored == hour->file);
}

static unsigned rows_that_are(int delivery, enum cell cell)
{
    unsigned rows = 0;
    for (int row = 0; row < ROWS; row++)
        rows |= (unsigned)((delivery >> 2 * row & 3) == (int)cell) << row;
    return rows;
}

static void note_run(struct hour *hour, bool reads_rows)
{
    hour->has_run = true;
    model.files_are_known |= hour->file != NO_FILE;
    hour->checked = hour->file;
    hour->is_whole = reads_rows && model.edition != UNCHECKABLE;
    if (hour->file == NO_FILE || !reads_rows)
        return;
    unsigned bad = model.edition == LOOSE ? 0 : rows_that_are(hour->file, BAD);
    hour->absence_is_waived = false;
    hour->judged = hour->file;
    hour->owed &= ~rows_that_are(hour->file, GOOD);
    hour->owed = hour->waived >> hour->file & 1 ? hour->owed & ~bad : hour->owed | bad;
    hour->waived = bad || model.edition == LOOSE ? hour->waived : 0;
}

static void note_waiver(struct hour *hour)
{
    hour->owed = 0;
    hour->absence_is_waived = true;
    hour->waived |= UINT64_C(1) << hour->judged;
}

/* --- The moves */

static int draw(int count)
{
    return (int)(test_random(&model.seed) % (uint64_t)count);
}

static void require(bool holds, const char *what, int at)
{
    if (holds)
        return;
    fprintf(stderr, "%s", model.story); /* cmocka would cut it short */
    fail_with(test_printf("%s: hour %d", what, at), __FILE__, __LINE__);
}

static struct outcome play(const char *command)
{
    model.story = test_printf("%s%s\n", model.story, command);
    struct outcome outcome = test_shell("cd p && %s", command);
    assert_in_range(outcome.code, 0, 2);
    return outcome;
}

static void deliver(int at, int delivery)
{
    static const char *const amounts[] = {[GOOD] = "5", [BAD] = "-5", [NULLED] = ""};
    const char *text = "id,n\\n9,9\\n";
    for (int row = 0; row < ROWS; row++) {
        if ((delivery >> 2 * row & 3) != DELETED)
            text = test_printf("%s%d,%s\\n", text, row, amounts[delivery >> 2 * row & 3]);
    }
    play(test_printf("printf '%s' > in/%s.csv", text, test_hour(at)));
    model.hours[at].file = delivery;
}

static void edit_schema(enum edition edition)
{
    static const char *const checks[] = {"'min=0'", "'min=-9'", "'min=0', 'n is sensible'"};
    model.edition = edition;
    model.story = test_printf("%s# checks: %s\n", model.story, checks[edition]);
    test_write_json(
        "p/a.json",
        test_printf("{'columns': [{'name': 'id', 'type': 'Int64', 'primary_key': true},"
                    "{'name': 'n', 'type': 'Int64', 'nullable': true, 'checks': [%s]}]}",
                    checks[edition]));
}

static void validate_hour(int at, const char *options)
{
    play(test_printf("dqview validate in/%s.csv --schema a.json --partition %s %s", test_hour(at),
                     test_hour(at), options));
    note_run(&model.hours[at], !strstr(options, "--depth"));
}

static void materialize_all(void)
{
    const json_t *runs = outcome_json(play("dqview materialize --format json"));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        const char *label = dq_json_text(dq_json_member(run, "partition"));
        struct hour *hour = &model.hours[label[strlen(label) - 1] - '0'];
        note_run(hour, true);
        if (!dq_json_member(run, "stored"))
            continue;
        hour->stored = hour->file;
        bool is_bad = model.edition != LOOSE && rows_that_are(hour->file, BAD);
        require(hour->is_whole && (!is_bad || hour->waived >> hour->file & 1), "stored",
                (int)(hour - model.hours));
    }
}

static void waive(int first, int last)
{
    play(test_printf("dqview waive a --reason x --from %s --to %s", test_hour(first),
                     test_hour(last)));
    for (int at = first; at <= last; at++)
        note_waiver(&model.hours[at]);
}

/* Neither time makes it the newest run of a partition that has a real one. */
static void import_result(int at)
{
    play(test_printf("dqview import m.json m.txt --asset a --partition %s --time %s", test_hour(at),
                     draw(2) ? "2199-01-01" : "2001-01-01"));
    model.hours[at].is_imported = true;
}

static void prune(void)
{
    static const char *const ways[] = {"--keep 1", "--evidence --keep 1", "--rebuild",
                                       "--partitions --before 2199-01-01"};
    int way = draw(DQ_COUNT(ways));
    play(test_printf("dqview prune %s", ways[way]));
    model.rhythm_is_known &= way != 3;
    model.files_are_known &= way != 3;
}

static void move_at_random(void)
{
    static const char *const options[] = {"", "", "--replace", "--depth schema", "--allow-skipped"};
    int at = draw(HOURS), move = draw(22), row = 2 * draw(ROWS);
    if (move < 7)
        deliver(at, (DQ_MAX(model.hours[at].file, 0) & ~(3 << row)) | (draw(3) ? draw(4) : BAD)
                                                                          << row);
    if (move < 5 || (move >= 7 && move < 10))
        validate_hour(at, options[draw(DQ_COUNT(options))]);
    else if (move >= 10 && move < 13)
        materialize_all();
    else if (move >= 13 && move < 16)
        waive(at, at + draw(HOURS - at));
    else if (move == 16 || move == 17)
        edit_schema(model.edition == STRICT ? (enum edition)(1 + draw(2)) : STRICT);
    else if (move == 18)
        import_result(at);
    else if (move == 19)
        prune();
    else if (move > 19)
        play(draw(3) ? "dqview schedule a --every 1h" : "dqview schedule a --drop");
}

/* --- The gate */

static bool is_open(struct history *history, int first, int last, const char *every)
{
    struct dq_error err;
    struct gate_verdict verdict;
    struct arena arena = {0};
    struct label_range range = {"a", test_hour(first), test_hour(last)};
    dq_status rc =
        gate_check(history, &arena, &(struct gate_request){.range = range, .every = every}, NULL,
                   &verdict, &err);
    arena_free(&arena);
    if (rc != DQ_OK)
        assert_contains(err.message, "asset"); /* all of it was pruned */
    return rc == DQ_OK && verdict.n_blockers == 0;
}

static void check_gate(struct history *history, int first, int last)
{
    bool open = is_open(history, first, last, model.rhythm_is_known && draw(2) ? NULL : "1h");
    model.opened += open;
    model.shut += !open;
    for (int at = first; open && at <= last; at++)
        require(is_good(&model.hours[at]), "the gate is open", at);
}

static void start(uint64_t seed)
{
    model.seed = seed;
    model.story = test_printf("# seed %d\n", (int)seed);
    model.has_store = seed % 2;
    model.rhythm_is_known = true;
    assert_int_equal(test_shell("rm -rf p; mkdir -p p/in").code, 0);
    test_write_json(
        "p/dqview.json",
        test_printf(
            "{'assets': [{'name': 'a', 'source': 'in/{partition}.csv', 'schema': 'a.json'%s}]}",
            model.has_store ? ", 'store': 'out/{partition}.parquet'" : ""));
    test_write_json("p/m.json", "{'name': 'a', 'description': null, 'checks': [], 'columns': "
                                "[{'name': 'id', 'type': 'Int64'}]}");
    test_write("p/m.txt",
               "1 rules failed validation:\n * Column 'id' failed validation for 1 rules:\n"
               "   - 'nullability' failed for 1 rows");
    edit_schema(STRICT);
    for (int at = 0; at < HOURS; at++) {
        model.hours[at] = (struct hour){.file = NO_FILE, .checked = NO_FILE, .stored = NO_FILE};
        if (at < 3)
            deliver(at, 0);
    }
    materialize_all();
}

static void the_gate_is_open_only_over_good_partitions(void)
{
    const char *more = getenv("DQVIEW_TEST_SEEDS");
    for (uint64_t seed = more ? strtoull(more, NULL, 10) : 4; seed > 0; seed--) {
        start(seed);
        struct history *history = test_history("p/history.db");
        for (int step = 0; step < STEPS; step++) {
            move_at_random();
            for (int at = 0; at < HOURS; at++) {
                check_gate(history, at, at);
                check_gate(history, at, at + draw(HOURS - at));
            }
        }
        /* Whatever happened, a repair and a waiver open it. */
        edit_schema(STRICT);
        for (int at = 0; at < HOURS; at++)
            deliver(at, 0);
        materialize_all();
        waive(0, HOURS - 1);
        require(is_open(history, 0, HOURS - 1, NULL), "the gate stays shut through", HOURS - 1);
        history_close(history);
    }
    print_message("open %d times, shut %d times\n", model.opened, model.shut);
    assert_true(model.opened > model.shut / 20);
}

TESTS(TEST(the_gate_is_open_only_over_good_partitions))
