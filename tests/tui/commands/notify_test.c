/* `events` and `notify` through the real commands, against a real server on loopback. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/orders.h"

#define TOKEN "s3cr3t-t0ken"

static FILE *server;

/* By a rename, since the server may be reading it. */
static void set_mood(const char *mood)
{
    assert_int_equal(test_shell("echo '%s' > next && mv next mood", mood).code, 0);
}

static void stop_server(void)
{
    if (server)
        pclose(server);
    server = NULL;
}

/* It becomes $DQVIEW_WEBHOOK. With a `certificate` it speaks HTTPS. */
static void start_server(const char *certificate)
{
    char port[16];
    stop_server();
    set_mood("accept");
    test_write("received", "");
    server = popen(test_printf("exec python3 tests/support/webhook.py '%s' %s", test_path(""),
                               certificate ? certificate : ""),
                   "re");
    assert_true(server && fgets(port, sizeof port, server));
    setenv("no_proxy", "*", true);
    setenv("DQVIEW_WEBHOOK",
           test_printf("http%s://127.0.0.1:%ld/" TOKEN, certificate ? "s" : "",
                       strtol(port, NULL, 10)),
           true);
}

/* The messages since the last call. */
static json_t *take_messages(void)
{
    json_t *all = outcome_json(test_shell("echo [; paste -sd, received; echo ]"));
    test_write("received", "");
    return all;
}

static const char *text_at(const json_t *items, size_t index, const char *key)
{
    const char *text = dq_json_text(dq_json_member(json_array_get(items, index), key));
    assert_non_null(text);
    return text;
}

/* Each message as "ASSET: TYPE KIND, TYPE KIND", with "; " between. */
static const char *take_outline(void)
{
    json_t *messages = take_messages();
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(messages); i++) {
        json_t *events = dq_json_member(json_array_get(messages, i), "events");
        buffer_printf(&text, "%s%s:", i ? "; " : "", text_at(messages, i, "asset"));
        for (size_t j = 0; j < json_array_size(events); j++)
            buffer_printf(&text, "%s %s %s", j ? "," : "", text_at(events, j, "type"),
                          text_at(events, j, "kind"));
    }
    return arena_take_text(test_arena(), &text);
}

static void assert_tells(const char *outline)
{
    struct outcome outcome = dqview("notify");
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.code, 0);
    assert_string_equal(take_outline(), outline);
}

static void assert_fails(const char *arguments, const char *words)
{
    struct outcome outcome = dqview(test_printf("notify %s", arguments));
    assert_contains(outcome.err, words);
    assert_lacks(test_printf("%s%s", outcome.out, outcome.err), TOKEN);
    assert_int_equal(outcome.code, 2);
}

static void start(const char *name)
{
    orders_start(name);
    start_server(NULL);
}

static void the_first_call_tells_the_present_and_the_second_nothing(void)
{
    start("first");
    deliver("p1", "1,-1");
    deliver("p1", "1,1");
    deliver("p2", "1,-1 2,-2");
    assert_int_equal(dqview("notify").code, 0);
    json_t *messages = take_messages(), *open = dq_json_member(json_of("status"), "incidents");
    assert_int_equal(json_array_size(messages), 1);
    assert_string_equal(text_at(messages, 0, "text"),
                        test_printf("dqview: orders has 1 open incident\n"
                                    "Opened: amount|min, p2, 2 rows (id %s, since %s)\nLook: `%s`",
                                    text_at(open, 0, "id"), text_at(open, 0, "opened"),
                                    text_at(messages, 0, "look")));
    assert_contains(test_shell("%s", text_at(messages, 0, "look")).out, text_at(open, 0, "id"));
    assert_tells("");
    assert_int_equal(dqview("prune --keep 1 --rebuild").code, 0);
    assert_tells("");
    deliver("p3", "1,-1");
    assert_tells("");
    assert_int_equal(dqview("notify --command 'cat >> ../received'").code, 0);
    assert_string_equal(take_outline(), "orders: opened rule");
    assert_int_equal(in_folder("grep -qe " TOKEN " -e received -e 127.0.0.1 history.db").code, 1);
}

static void a_server_that_fails_stalls_and_recovers_loses_nothing(void)
{
    start("outage");
    deliver("p1", "1,1");
    assert_tells("");
    deliver("p2", "1,-1");
    set_mood("500");
    assert_fails("", "orders: not sent: the server answered with HTTP status 500");
    assert_fails("--format json", "1 of 1 message did not arrive");
    set_mood("302");
    assert_fails("", "redirects are not followed");
    set_mood("hang up");
    assert_fails("", "orders: not sent");
    deliver("p2", "1,1");
    deliver("p3", "1,\"open");
    set_mood("stall");
    assert_fails("--timeout 1", "did not answer within 1 s");
    set_mood("accept");
    assert_tells("orders: opened error, opened rule, closed rule");
    assert_tells("");
    deliver("p3", "1,1");
    stop_server();
    assert_fails("", "orders: not sent");
}

static void one_assets_failure_neither_loses_nor_repeats_anothers(void)
{
    start("several");
    validate_with("p", "1,-1", "--asset a");
    validate_with("p", "1,-1", "--asset b");
    validate_with("p", "1,-1", "--asset c");
    set_mood("stall");
    assert_fails("--timeout 1", "c: not sent: not tried, since 2 others had timed out");
    set_mood("refuse b");
    assert_fails("", "1 of 3 messages did not arrive");
    assert_string_equal(take_outline(), "a: opened rule; c: opened rule");
    validate_with("p", "1,1", "--asset c");
    assert_fails("", "b: not sent");
    assert_string_equal(take_outline(), "c: closed rule");
    set_mood("accept");
    assert_tells("b: opened rule");
    assert_tells("");
}

#define NOTIFY_UNTIL_STALLED                                                                       \
    "rm -f ../stalling && { dqview notify --timeout 600 & }"                                       \
    " && while [ ! -e ../stalling ] && kill -0 $!; do sleep 0.01; done; "

static void a_stalled_call_holds_up_no_run_and_is_not_doubled(void)
{
    start("overlap");
    deliver("p1", "1,-1");
    orders_data("p1", "1,1");
    set_mood("stall");
    struct outcome outcome = in_folder(
        NOTIFY_UNTIL_STALLED
        "dqview validate p1.csv --schema orders.json --partition p1 >/dev/null; echo $?;"
        "dqview notify --timeout 1; echo $?; echo accept > ../next; mv ../next ../mood; wait $!");
    assert_string_equal(outcome.out, "0\n2\n");
    assert_contains(outcome.err, "the destination is still in use by another process");
    assert_int_equal(outcome.code, 0);
    assert_string_equal(take_outline(), "orders: opened rule");
    assert_tells("orders: closed rule");
}

static void a_call_that_is_killed_loses_nothing(void)
{
    start("killed");
    deliver("p1", "1,-1");
    set_mood("stall");
    assert_int_equal(in_folder(NOTIFY_UNTIL_STALLED "kill -KILL $!; wait $!").code, 128 + 9);
    assert_contains(in_folder(NOTIFY_UNTIL_STALLED "kill -TERM $!; wait $!").err, "cancelled");
    set_mood("accept");
    assert_tells("orders: opened rule");
}

static void certificates_are_checked(void)
{
    assert_int_equal(test_shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
                                " -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
                                " -keyout key.pem -out own.pem && cat key.pem own.pem > both.pem")
                         .code,
                     0);
    orders_start("tls");
    start_server(test_path("both.pem"));
    deliver("p", "1,-1");
    assert_fails("", "certificate");
    assert_int_equal(in_folder("CURL_CA_BUNDLE=../own.pem dqview notify").code, 0);
    assert_string_equal(take_outline(), "orders: opened rule");
}

static void a_command_gets_each_message_as_its_input(void)
{
    orders_start("command");
    deliver("p", "1,-1");
    const char *command = "--command '. ./script # " TOKEN "' --timeout 1";
    orders_file("script", "exit 3");
    assert_fails(command, "the command exited with 3");
    orders_file("script", "kill $$");
    assert_fails(command, "the command was ended by signal 15");
    /* Its child holds the pipe, which would keep `cat` waiting if it lived on. */
    orders_file("script", "sleep 600 & wait");
    assert_contains(dqview(test_printf("notify %s 2>&1 | cat", command)).out,
                    "the command did not end within 1 s");
    orders_file("script", "cat");
    struct outcome outcome = dqview(test_printf("notify %s --format json", command));
    assert_json(outcome_json(outcome), "{'sent': 1, 'failed': 0, 'messages':"
                                       " [{'asset': 'orders', 'events': 1, 'error': null}]}");
    assert_contains(outcome.err, "Opened: amount|min");
    assert_string_equal(dqview(test_printf("notify %s", command)).out, "");
}

static void a_wrong_request_is_refused(void)
{
    orders_start("refused");
    unsetenv("DQVIEW_WEBHOOK");
    assert_fails("--command cat", "history.db");
    deliver("p", "1,-1");
    assert_fails("", "notify needs --webhook URL, --command CMD or $DQVIEW_WEBHOOK");
    assert_fails("--webhook file://$PWD/" TOKEN, "must start with https:// or http://");
    assert_fails("--webhook " TOKEN " --command cat", "give --webhook or --command");
    assert_fails("--command cat --timeout 0", "--timeout takes 1 to 3600 seconds");
    assert_contains(dqview("events --after x").err, "--after");
    assert_contains(dqview("events order").err, "orders");
}

static void an_incident_is_waived_by_its_id(void)
{
    start("waived");
    deliver("p1", "1,-1");
    deliver("p2", "1,1");
    deliver("p3", "1,-1");
    assert_tells("orders: opened rule, opened rule");
    const char *id = text_at(json_of("events"), 0, "incident");
    const char *waive = test_printf("waive orders --incident %s --reason refunds --by ann", id);
    assert_contains(dqview(test_printf("%s --to p3", waive)).err, "goes without --from");
    assert_contains(dqview(waive).out, "Waived 1 incident");
    assert_contains(dqview(waive).err, test_printf("orders has no open incident '%s'", id));
    json_t *events = json_of("events orders --after 2");
    assert_int_equal(json_array_size(events), 1);
    assert_json(dq_json_member(json_array_get(events, 0), "event"), "3");
    assert_string_equal(text_at(events, 0, "incident"), id);
    assert_contains(dqview("events").out,
                    test_printf("waived  %s  orders  amount|min  p1; by ann: refunds", id));
    assert_int_equal(json_array_size(json_of("events --limit 2")), 2);
    assert_tells("orders: waived rule");
    assert_int_equal(dqview("waive orders --revoke 1 --reason wrong").code, 0);
    assert_tells("orders: opened rule");
}

/* 200 rows, of which the first `nulls` have no amount, and the first `bad` a negative one. */
static void deliver_day(int day, int nulls, int bad)
{
    struct buffer rows = {0};
    for (int i = 0; i < 200; i++)
        buffer_printf(&rows, "%s%d,%s", i ? " " : "", 200 * day + i,
                      i < nulls ? ""
                      : i < bad ? "-31337"
                                : test_printf("%d", i % 50));
    deliver(test_printf("2020-03-%02d", day), arena_take_text(test_arena(), &rows));
}

static void an_anomaly_is_told_once(void)
{
    start("anomaly");
    for (int day = 1; day <= 14; day++)
        deliver_day(day, 0, 0);
    assert_tells("");
    deliver_day(15, 150, 0);
    assert_int_equal(dqview("notify").code, 0);
    assert_contains(text_at(take_messages(), 0, "text"), "amount: 75% null");
    deliver_day(16, 0, 0);
    assert_tells("");
}

static void a_sensitive_value_is_in_no_message(void)
{
    start("sensitive");
    orders_file("orders.json", "{'columns': [{'name': 'id', 'type': 'Int64'}, {'name': 'amount',"
                               " 'type': 'Int64', 'sensitive': true, 'checks': ['min=0']}]}");
    for (int day = 1; day <= 15; day++)
        deliver_day(day, 0, day == 15 ? 150 : 0);
    const char *message = dqview("notify --command cat").out;
    assert_contains(message, "150 rows");
    assert_lacks(message, "-31337");
    assert_lacks(message, "-31,337");
}

static void a_stopped_feed_is_found_and_told(void)
{
    start("stopped");
    deliver("2020-03-01", "1,1");
    assert_tells("");
    assert_int_equal(dqview("schedule orders --every 1d --until 2020-03-03").code, 0);
    assert_int_equal(dqview("notify").code, 0);
    assert_contains(text_at(take_messages(), 0, "text"), "Opened: late, 2020-03-02 to 2020-03-03");
    deliver("2020-03-02", "2,1");
    assert_tells("");
    deliver("2020-03-03", "3,1");
    assert_tells("orders: closed late");
}

/* Each reading upgrades a copy of its own. */
static void an_older_history_gets_ids_and_no_events(void)
{
    start("older");
    in_folder("cp \"$ROOT\"/tests/compatibility/history-1.db history.db");
    const char *status = dqview("status --waived --format json").out;
    assert_contains(status, "\"opened\": \"20");
    assert_lacks(status, "\"id\": null");
    assert_int_equal(dqview("prune --keep 1000").code, 0);
    assert_string_equal(dqview("status --waived --format json").out, status);
    assert_json(json_of("events"), "[]");
    assert_int_equal(dqview("notify").code, 0);
    assert_contains(take_outline(), "orders: opened rule");
    stop_server();
}

TESTS(TEST(the_first_call_tells_the_present_and_the_second_nothing),
      TEST(a_server_that_fails_stalls_and_recovers_loses_nothing),
      TEST(one_assets_failure_neither_loses_nor_repeats_anothers),
      TEST(a_stalled_call_holds_up_no_run_and_is_not_doubled),
      TEST(a_call_that_is_killed_loses_nothing), TEST(certificates_are_checked),
      TEST(a_command_gets_each_message_as_its_input), TEST(a_wrong_request_is_refused),
      TEST(an_incident_is_waived_by_its_id), TEST(an_anomaly_is_told_once),
      TEST(a_sensitive_value_is_in_no_message), TEST(a_stopped_feed_is_found_and_told),
      TEST(an_older_history_gets_ids_and_no_events))
