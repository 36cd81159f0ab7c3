#include "engine/dqview.h"
#include "tests/support/runs.h"

static const char *request(const char *more)
{
    const char *data = test_write("n.csv", "n\n1\n-1\n");
    struct buffer text = {0};
    dq_json_write(&text,
                  test_json(test_printf("{'data': ['%s'], 'asset': 'n', 'schema': {'columns': "
                                        "[{'name': 'n', 'type': 'Int8', 'checks': ['min=0']}]}%s}",
                                        data, more)),
                  DQ_JSON_COMPACT);
    return arena_take_text(test_arena(), &text);
}

static json_t *answer(const struct dqview *handle)
{
    return outcome_json((struct outcome){.out = dqview_answer(handle, NULL)});
}

static void failing_data_is_an_answer(void)
{
    struct dqview *handle = dqview_new();
    const char *recorded = request(test_printf(", 'history': '%s'", test_path("history.db")));
    assert_int_equal(dqview_validate(handle, recorded, NULL), DQVIEW_OK);
    assert_int_equal(test_number(answer(handle), "run"), 1);
    assert_int_equal(test_number(test_rule_json(answer(handle), "n|min"), "failed"), 1);
    assert_int_equal(dqview_rows_judged(handle), 2);
    assert_int_equal(dqview_schema(handle, request("")), DQVIEW_OK);
    assert_int_equal(json_array_size(dq_json_member(answer(handle), "columns")), 1);
    dqview_free(handle);
}

static void a_rule_that_cannot_run_fails_the_call(void)
{
    static const char skips[] = ", 'supplied': {'n|min': {'status': 'skipped'}}";
    struct dqview *handle = dqview_new();
    assert_int_equal(dqview_validate(handle, request(skips), NULL), DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "'n|min' could not run");
    assert_json(dq_json_member(answer(handle), "status"), "'incomplete'");
    assert_int_equal(
        dqview_validate(handle, request(test_printf("%s, 'allow_skipped': true", skips)), NULL),
        DQVIEW_OK);
    assert_json(dq_json_member(answer(handle), "partial"), "true");
    dqview_free(handle);
}

static void a_replay_takes_allow_skipped(void)
{
    test_write("n.csv", "n\n1\n");
    test_write_json("n.json", "{'checks': ['is_sane']}");
    assert_int_equal(test_shell("dqview validate n.csv --schema n.json --history skips.db").code,
                     2);
    const char *keys = test_printf("\"asset\": \"n\", \"history\": \"%s\"", test_path("skips.db"));
    struct dqview *handle = dqview_new();
    assert_int_equal(dqview_revalidate(handle, test_printf("{%s}", keys)), DQVIEW_INVALID);
    assert_json(dq_json_member(json_array_get(answer(handle), 0), "status"), "'incomplete'");
    assert_int_equal(dqview_revalidate(handle, test_printf("{%s, \"allow_skipped\": true}", keys)),
                     DQVIEW_OK);
    dqview_free(handle);
}

static enum dqview_status validate_path(struct dqview *handle, const char *path, const char *more)
{
    return dqview_validate(
        handle,
        test_printf("{\"data\": [\"%s\"], \"schema\": {\"name\": \"n\", \"columns\": []}%s}", path,
                    more),
        NULL);
}

static void a_path_takes_its_partition_as_the_command_does(void)
{
    struct dqview *handle = dqview_new();
    const char *pattern = test_path("days/{partition}.csv");
    test_shell("mkdir -p days && echo n | tee days/p.csv outside.csv");
    assert_int_equal(validate_path(handle, pattern, ", \"partition\": \"p\""), DQVIEW_OK);
    assert_contains(dqview_answer(handle, NULL), "/days/p.csv");
    assert_int_equal(validate_path(handle, pattern, ", \"partition\": \"../outside\""),
                     DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "no part of the partition '../outside'");
    assert_int_equal(validate_path(handle, pattern, ""), DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "needs the option 'partition'");
    dqview_free(handle);
}

/* No such scheme is read, so nothing is contacted. */
static void a_label_that_quotes_the_address_loses_its_secret(void)
{
    struct dqview *handle = dqview_new();
    assert_int_equal(
        validate_path(handle, "none://me:pass?word@h/{partition}",
                      ", \"partition\": \"p\", \"labels\": {"
                      "\"from\": \"none://me:pass?word@h/{partition} as none://me:pass?word@h/p\", "
                      "\"job\": \"none://h/?id=7\"}"),
        DQVIEW_INVALID);
    assert_json(dq_json_member(answer(handle), "labels"),
                "{'from': 'none://h/{partition} as none://h/p', 'job': 'none://h/?id=7'}");
    dqview_free(handle);
}

static void a_wrong_request_is_explained(void)
{
    static const char *const mistakes[][2] = {
        {", 'partiton': 'p'", "did you mean 'partition'"},
        {", 'threads': -1", "'threads' must be a whole number"},
        {", 'depth': 'rows'", "'depth' must be"},
        {", 'labels': {'job': 7}", "an object of texts"},
        {", 'no_record': true", "unknown key 'no_record'"},
    };
    struct dqview *handle = dqview_new();
    for (size_t i = 0; i < DQ_COUNT(mistakes); i++) {
        assert_int_equal(dqview_validate(handle, request(mistakes[i][0]), NULL), DQVIEW_INVALID);
        assert_contains(dqview_error(handle), mistakes[i][1]);
        assert_null(dqview_answer(handle, NULL));
    }
    assert_int_equal(dqview_validate(handle, "[", NULL), DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "the request: line 1");
    dqview_free(handle);
}

static void a_cancel_stops_one_call(void)
{
    struct dqview *handle = dqview_new();
    dqview_cancel(handle);
    assert_int_equal(dqview_validate(handle, request(""), NULL), DQVIEW_CANCELLED);
    assert_int_equal(dqview_validate(handle, request(""), NULL), DQVIEW_OK);
    dqview_free(handle);
}

static void checks_and_rules_are_listed(void)
{
    struct dqview *handle = dqview_new();
    assert_int_equal(dqview_checks(handle, request("")), DQVIEW_OK);
    assert_json(dq_json_member(json_array_get(answer(handle), 1), "id"), "'n|min'");
    assert_int_equal(dqview_rules(handle, NULL), DQVIEW_OK);
    assert_true(json_equal(answer(handle), outcome_json(test_shell("dqview rules --format json"))));
    dqview_free(handle);
}

static void an_error_of_the_callers_is_recorded(void)
{
    struct dqview *handle = dqview_new();
    const char *more = test_printf(", 'error': 'no frame', 'history': '%s'", test_path("e.db"));
    assert_int_equal(dqview_record_error(handle, request(more)), DQVIEW_OK);
    assert_contains(test_shell("dqview show 1 --history e.db").out, "no frame");
    assert_int_equal(dqview_record_error(handle, request("")), DQVIEW_INVALID);
    dqview_free(handle);
}

static void the_gate_and_the_incidents_are_the_commands(void)
{
    struct dqview *handle = dqview_new();
    const char *history = test_printf("\"history\": \"%s\"", test_path("g.db"));
    assert_int_equal(dqview_incidents(handle, test_printf("{%s}", history)), DQVIEW_INVALID);
    dqview_validate(handle, request(test_printf(", 'history': '%s'", test_path("g.db"))), NULL);
    assert_int_equal(dqview_gate(handle, test_printf("{%s, \"asset\": \"n\"}", history)),
                     DQVIEW_OK);
    assert_json(dq_json_member(answer(handle), "open"), "false");
    assert_true(json_equal(answer(handle),
                           outcome_json(test_shell("dqview gate n --history g.db --format json"))));
    assert_int_equal(dqview_incidents(handle, test_printf("{%s}", history)), DQVIEW_OK);
    assert_true(json_equal(answer(handle),
                           outcome_json(test_shell("dqview status --history g.db --format json"))));
    /* To pass over a key would answer another question. */
    assert_int_equal(
        dqview_gate(handle, test_printf("{%s, \"asset\": \"n\", \"partition\": \"p\"}", history)),
        DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "'partition'");
    assert_int_equal(dqview_gate(handle, test_printf("{%s}", history)), DQVIEW_INVALID);
    assert_int_equal(dqview_incidents(handle, NULL), DQVIEW_INVALID);
    dqview_free(handle);
}

TESTS(TEST(the_gate_and_the_incidents_are_the_commands), TEST(checks_and_rules_are_listed),
      TEST(an_error_of_the_callers_is_recorded), TEST(failing_data_is_an_answer),
      TEST(a_wrong_request_is_explained), TEST(a_cancel_stops_one_call),
      TEST(a_rule_that_cannot_run_fails_the_call), TEST(a_replay_takes_allow_skipped),
      TEST(a_path_takes_its_partition_as_the_command_does),
      TEST(a_label_that_quotes_the_address_loses_its_secret))
