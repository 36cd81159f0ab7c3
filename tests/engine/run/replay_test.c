/* The one replay, through the command and the API. */
#include "engine/run/replay.h"

#include "engine/dqview.h"
#include "tests/support/lake.h"
#include "tests/support/reading.h"

#define AGAIN "dqview revalidate n"

static void load(void)
{
    lake_start();
    lake_expect(LAKE_LOAD, 1, "1 passed; 2 failed; 3 passed");
    test_shell("cp history.db before.db");
}

static void assert_history_untouched(void)
{
    assert_int_equal(test_shell("cmp history.db before.db").code, 0);
}

static void partitions_are_chosen_by_range(void)
{
    load();
    lake_expect(AGAIN " --all", 1, "1 passed; 2 failed; 3 passed");
    lake_expect(AGAIN " --from 2026-01-02", 1, "2 failed; 3 passed");
    lake_expect(AGAIN " --to 2026-01-01", 0, "1 passed");
    lake_expect(AGAIN " --from 2026-01 --to 2026-01 --failing", 1, "2 failed");
    lake_expect(AGAIN " --from 2026-01-03 --failing", 0, "");
    assert_int_equal(test_shell("dqview waive n --reason known").code, 0);
    lake_expect(AGAIN " --failing", 1, "2 failed");
    static const char *const refused[][2] = {
        {"--from 2027-01-01", "no partition of n ran from 2027-01-01"},
        {"2026-01-01 --all", "name partitions or use --all, not both"},
        {"--all --failing", "--all and --failing contradict"},
        {"--all --source lake", "unless it holds {partition}"},
        {"--all --schema n.json --recorded-schema", "--schema and --recorded-schema contradict"},
        {"", "use --failing or --all"},
    };
    for (size_t i = 0; i < DQ_COUNT(refused); i++) {
        struct outcome outcome = test_shell(AGAIN " %s", refused[i][0]);
        assert_int_equal(outcome.code, 2);
        assert_contains(outcome.err, refused[i][1]);
    }
}

static void an_unrecorded_replay_compares_like_a_recorded_one(void)
{
    load();
    lake_write(2, 4);
    struct outcome tried = test_shell(AGAIN " 2026-01-02 --no-record");
    assert_history_untouched();
    struct outcome recorded = test_shell(AGAIN " 2026-01-02");
    assert_contains(tried.out, "Run 2 ");
    assert_contains(tried.out, " now. ");
    assert_contains(recorded.out, " run 4. ");
    assert_string_equal(strstr(tried.out, " now. ") + strlen(" now. "),
                        strstr(recorded.out, " run 4. ") + strlen(" run 4. "));
}

static void the_same_data_shows_no_change_of_any_type(void)
{
    lake_start();
    test_write_json("n.json", "{'name': 'n', 'columns': ["
                              "{'name': 'price', 'type': 'Decimal(10, 2)'},"
                              "{'name': 'whole', 'type': 'Decimal(10, 0)'},"
                              "{'name': 'long', 'type': 'Decimal(38, 20)'},"
                              "{'name': 'big', 'type': 'UInt64'},"
                              "{'name': 'real', 'type': 'Float64',"
                              " 'checks': [{'rule': 'notin', 'forbidden_values': [NaN]}]}]}");
    test_write("n.csv", "price,whole,long,big,real\n"
                        "19.90,7,0.1,1,5\n"
                        "20.00,8,0.2,18446744073709551615,inf\n");
    assert_int_equal(test_shell("dqview validate n.csv --schema n.json").code, 0);
    static const char *const replays[] = {AGAIN " --no-record", AGAIN};
    for (size_t i = 0; i < DQ_COUNT(replays); i++) {
        struct outcome again = test_shell("%s", replays[i]);
        assert_contains(again.out, "Same data, same schema.");
        assert_null(strstr(again.out, "COLUMN"));
        assert_string_equal(again.err, "");
    }
    test_shell("sed -i s/19.90/19.80/ n.csv");
    struct outcome changed = test_shell(AGAIN), recorded = test_shell("dqview diff 2 3");
    assert_contains(changed.out, "price   min 19.9 ");
    assert_null(strstr(changed.out, "max"));
    assert_contains(changed.out, recorded.out);
}

static void a_nan_in_a_schema_means_the_same_once_recorded(void)
{
    static const char *const columns[] = {
        "'checks': [{'rule': 'notin', 'forbidden_values': [NaN]}]",
        "'checks': [{'rule': 'value_not_in', 'values': [NaN]}]",
        "'checks': [{'rule': 'not_equal_to', 'value': NaN}]",
        "'default': NaN, 'checks': ['nan']",
    };
    for (size_t i = 0; i < DQ_COUNT(columns); i++) {
        lake_start();
        char schema[200];
        snprintf(schema, sizeof schema,
                 "{'name': 'n', 'columns': [{'name': 'x', 'type': 'Float64', %s}]}", columns[i]);
        test_write_json("n.json", schema);
        test_write("n.csv", "x\n5\nnan\n");
        assert_int_equal(test_shell("dqview validate n.csv --schema n.json").code, 1);
        struct outcome again = test_shell(AGAIN " --recorded-schema");
        assert_int_equal(again.code, 1);
        assert_contains(again.out, "failed, 1 of 2 rows");
        assert_contains(again.out, " unchanged ");
    }
}

static void a_source_out_of_reach_leaves_the_verdicts(void)
{
    static const char *const losses[] = {"rm lake/2026-01-01.csv",
                                         "rm lake/2026-01-01.csv; mkdir lake/2026-01-01.csv",
                                         "rm lake/2026-01-01.csv; mkfifo lake/2026-01-01.csv"};
    for (size_t i = 0; i < DQ_COUNT(losses); i++) {
        load();
        test_shell("%s", losses[i]);
        struct outcome outcome = lake_expect(AGAIN " 2026-01-01", 2, "");
        assert_contains(outcome.err, "n 2026-01-01: the source is out of reach");
        assert_contains(outcome.err, test_path("lake/2026-01-01.csv"));
        lake_expect(AGAIN " 2026-01-03 --source typo.csv", 2, "");
        assert_history_untouched();
        lake_expect(AGAIN " --all", 2, "2 failed; 3 passed");
    }
    /* Data that is there but broken is a finding. */
    test_write("lake/2026-01-03.csv", "");
    lake_expect(AGAIN " 2026-01-03", 2, "3 error");
}

static void a_table_that_is_gone_is_out_of_reach(void)
{
    lake_start();
    write_database("lake/1.db", "CREATE TABLE t (id, n); CREATE TABLE other (a)");
    lake_expect("dqview validate 'lake/{partition}.db' --schema n.json --table t", 0, "1 passed");
    write_database("lake/1.db", "DROP TABLE t");
    assert_contains(lake_expect(AGAIN, 2, "").err, "out of reach");
}

static void a_lake_that_has_moved_is_named_by_its_pattern(void)
{
    load();
    test_shell("mv lake moved");
    lake_expect(AGAIN " --all --source 'moved/{partition}.csv'", 1, "1 passed; 2 failed; 3 passed");
    lake_expect(AGAIN " 2026-01-01", 0, "1 passed");
    struct dq_error err;
    struct history *history = NULL;
    struct run *run = NULL;
    assert_ok(history_open(test_path("history.db"), HISTORY_READ, &history, &err));
    assert_ok(history_load_run(history, 7, HISTORY_HEADER, &run, &err));
    assert_string_equal(dq_json_text(dq_json_member(run->options, "pattern")),
                        test_path("moved/{partition}.csv"));
    assert_string_equal(replay_suggest_source(test_arena(), run, "x"), test_path("moved/x.csv"));
    run_free(run);
    history_close(history);
}

static enum dqview_status call(struct dqview *handle, const char *more)
{
    return dqview_revalidate(handle, test_printf("{\"history\": \"%s\", \"asset\": \"n\", %s}",
                                                 test_path("history.db"), more));
}

static size_t count_runs(const struct dqview *handle)
{
    return json_array_size(outcome_json((struct outcome){.out = dqview_answer(handle, NULL)}));
}

static void the_api_replays_by_the_same_rules(void)
{
    load();
    struct dqview *handle = dqview_new();
    assert_int_equal(call(handle, "\"failing\": true, \"no_record\": true"), DQVIEW_OK);
    assert_int_equal(count_runs(handle), 1);
    test_shell("rm lake/2026-01-01.csv");
    assert_int_equal(call(handle, "\"partition\": \"2026-01-01\""), DQVIEW_INVALID);
    assert_int_equal(call(handle, "\"all\": true, \"where\": \"n > 0\""), DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "'where' comes from each partition's record");
    assert_history_untouched();
    assert_int_equal(call(handle, "\"partitions\": [\"2026-01-01\", \"2026-01-03\"]"),
                     DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "n 2026-01-01: the source is out of reach");
    assert_int_equal(count_runs(handle), 1);
    dqview_free(handle);
}

TESTS(TEST(partitions_are_chosen_by_range), TEST(an_unrecorded_replay_compares_like_a_recorded_one),
      TEST(the_same_data_shows_no_change_of_any_type),
      TEST(a_nan_in_a_schema_means_the_same_once_recorded),
      TEST(a_source_out_of_reach_leaves_the_verdicts), TEST(a_table_that_is_gone_is_out_of_reach),
      TEST(a_lake_that_has_moved_is_named_by_its_pattern), TEST(the_api_replays_by_the_same_rules))
