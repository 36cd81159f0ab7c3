/* `validate --outbox` and `import`, as their users meet them. */
#include <sodium.h>
#include <time.h>

#include "engine/dqview.h"
#include "engine/run/outbox/run_file.h"
#include "model/base/compress.h"
#include "tests/support/runs.h"

#define VALIDATE "dqview validate --schema s.json "
#define POST VALIDATE "--outbox out "

static void start_with(const char *id_options)
{
    assert_int_equal(test_shell("rm -rf ./*").code, 0);
    test_write_json("s.json",
                    test_printf("{'name': 'a', 'columns': [{'name': 'id', 'type': 'Int64', %s},"
                                " {'name': 'x', 'type': 'Decimal(5, 2)', 'checks': ['min=0']}]}",
                                id_options));
    test_write("good.csv", "id,x\n70001,1.50\n70002,2.00\n70003,3.10\n");
    test_write("bad.csv", "id,x\n70001,1.50\n70002,-2.00\n70003,-3.10\n");
}

static void start(void)
{
    start_with("'primary_key': true");
}

/* Returns the path of the run's file. */
static const char *post(const char *arguments)
{
    json_t *run = outcome_json(test_shell(POST "%s --format json", arguments));
    const char *path = dq_json_text(dq_json_member(dq_json_member(run, "outbox"), "file"));
    assert_non_null(path);
    return path;
}

static struct outcome assert_imports(int added, int known, int broken)
{
    struct outcome outcome = test_shell("dqview import out");
    assert_contains(outcome.err, test_printf("Imported %d run%s; %d already there; %d file", added,
                                             added == 1 ? "" : "s", known, broken));
    assert_int_equal(outcome.code, broken ? 2 : 0);
    return outcome;
}

static size_t count_runs(void)
{
    return json_array_size(outcome_json(test_shell("dqview runs --format json")));
}

static json_t *unpack(const char *path)
{
    struct dq_error err;
    struct bytes file = test_read(path);
    struct buffer text = {0};
    json_t *json = NULL;
    bytes_skip(&file, strlen("dqview run file 1\n") + sizeof(struct run_file_id));
    assert_ok(text_expand(file, &text, &err));
    assert_ok(dq_json_parse(buffer_bytes(&text), &json, &err));
    buffer_free(&text);
    return arena_keep(test_arena(), json);
}

/* Writes a file with the right checksum around any text, which it frees. */
static void seal(const char *name, struct buffer *text)
{
    struct dq_error err;
    struct buffer frame = {0}, file = {0};
    unsigned char digest[16];
    char hex[33];
    assert_ok(text_compress(buffer_bytes(text), &frame, &err));
    crypto_generichash(digest, sizeof digest, (unsigned char *)frame.data, frame.size, NULL, 0);
    buffer_printf(&file, "dqview run file 1\n%s\n", sodium_bin2hex(hex, sizeof hex, digest, 16));
    buffer_append(&file, frame.data, frame.size);
    test_write_bytes(name, buffer_bytes(&file));
    buffer_free(&frame);
    buffer_free(&file);
    buffer_free(text);
}

static void forge(const char *name, json_t *run, const char *changes)
{
    struct buffer text = {0};
    json_t *changed = arena_keep(test_arena(), json_copy(run));
    assert_int_equal(json_object_update(changed, test_json(changes)), 0);
    dq_json_write(&text, changed, DQ_JSON_COMPACT);
    seal(name, &text);
}

static void post_ahead(const char *arguments, int64_t seconds)
{
    const char *path = post(arguments);
    forge("out/ahead.dqrun", unpack(path),
          test_printf("{'time': %lld}", (long long)time(NULL) + seconds));
    assert_int_equal(test_shell("rm %s", path).code, 0);
}

static void an_outbox_needs_no_history_and_makes_none(void)
{
    start();
    struct outcome outcome = test_shell("DQVIEW_HISTORY=h.db " POST "bad.csv");
    assert_int_equal(outcome.code, 1);
    assert_contains(outcome.out, "a: failed, 2 of 3 rows (in the outbox)");
    assert_int_equal(test_shell(POST "absent.csv").code, 2);
    assert_int_equal(
        test_shell("cp good.csv p1.csv; cp bad.csv p2.csv; " POST "'p{partition}.csv'").code, 1);
    assert_string_equal(test_shell("find . -name '*.db'; ls -A out | wc -l").out, "4\n");
    assert_contains(assert_imports(4, 0, 0).out, "a 2: failed, 2 of 3 rows (run 4)");
}

static void an_imported_run_shows_what_a_direct_one_does(void)
{
    start();
    post("bad.csv --partition p --label pod=7");
    assert_imports(1, 0, 0);
    test_shell(VALIDATE "bad.csv --partition p --label pod=7 --history direct.db");
    const char *questions[] = {"show 1", "rows 1 'x|min'"};
    for (size_t i = 0; i < DQ_COUNT(questions); i++) {
        json_t *imported = outcome_json(test_shell("dqview %s --format json", questions[i]));
        json_t *direct =
            outcome_json(test_shell("dqview %s --format json --history direct.db", questions[i]));
        const char *own[] = {"time", "duration_ms", "imported"};
        for (size_t j = 0; j < DQ_COUNT(own); j++) {
            json_object_del(imported, own[j]);
            json_object_del(direct, own[j]);
        }
        assert_true(json_equal(imported, direct));
    }
    assert_contains(test_shell("cp good.csv bad.csv; dqview revalidate a p").out, "passed");
}

static void a_named_history_gets_the_run_too_but_only_once(void)
{
    start();
    assert_contains(test_shell(POST "bad.csv --history history.db").out, "(run 1)");
    assert_imports(0, 1, 0);
    assert_int_equal(test_shell(POST "good.csv --history history.db --no-record").code, 0);
    assert_imports(1, 1, 0);
}

static void a_run_that_cannot_be_written_is_no_pass(void)
{
    start();
    struct outcome outcome = test_shell(VALIDATE "good.csv --outbox bad.csv/out --report r.json");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "not written to the outbox");
    assert_contains(outcome.err, "bad.csv/out: Not a directory");
    assert_contains(test_read(test_path("r.json")).data, "\"success\": false");
    assert_int_equal(test_shell(VALIDATE "'go{partition}.csv' --outbox bad.csv").code, 2);
    assert_contains(test_shell(VALIDATE "good.csv --outbox ''").err, "--outbox is empty");
}

static void a_file_is_as_private_as_its_source(void)
{
    start();
    struct outcome outcome = test_shell("umask 022; chmod 600 bad.csv; " POST "bad.csv >&2;"
                                        " stat -c %%a out out/*");
    assert_string_equal(outcome.out, "755\n600\n");
}

static void the_api_takes_an_outbox(void)
{
    start();
    struct dqview *handle = dqview_new();
    const char *outbox = test_printf("\"outbox\": \"%s\"", test_path("out"));
    assert_int_equal(
        dqview_validate(handle,
                        test_printf("{\"data\": [\"%s\"], \"schema_path\": \"%s\", %s}",
                                    test_path("bad.csv"), test_path("s.json"), outbox),
                        NULL),
        DQVIEW_OK);
    assert_contains(dqview_answer(handle, NULL), RUN_FILE_SUFFIX);
    assert_int_equal(
        dqview_record_error(handle, test_printf("{\"asset\": \"b\", \"error\": \"it broke\","
                                                " \"partitions\": [\"1\", \"2\"], %s}",
                                                outbox)),
        DQVIEW_OK);
    assert_int_equal(dqview_revalidate(
                         handle, test_printf("{\"asset\": \"a\", \"history\": \"h\", %s}", outbox)),
                     DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "'outbox'");
    dqview_free(handle);
    assert_contains(assert_imports(2, 0, 0).out, "b 1..2: error: it broke");
}

static void each_run_is_taken_once(void)
{
    start();
    const char *path = post("bad.csv");
    post("bad.csv");
    test_shell("mkdir out/old; cp %1$s out/old/; cp %1$s out/x.json; cp %1$s out/y.dqrun.1", path);
    assert_imports(2, 3, 0);
    assert_imports(0, 5, 0);
    /* One that is known by its name is not even read. */
    test_shell("echo >%s", path);
    assert_imports(0, 5, 0);
    assert_json(outcome_json(test_shell("dqview import out --format json")), "[]");
    assert_int_equal(
        json_array_size(outcome_json(test_shell("dqview import out --format json --history h.db"))),
        2);
}

static void writers_and_importers_may_work_at_once(void)
{
    start();
    test_shell("for i in $(seq 12); do cp good.csv p$i.csv; done;"
               " for i in 1 2 3; do " POST "'p{partition}.csv' & done; wait");
    struct outcome outcome =
        test_shell("(for i in 1 2 3; do dqview import out & done; wait) | grep -c '(run '");
    assert_string_equal(outcome.out, "36\n");
    assert_lacks(outcome.err, "dqview:");
    assert_imports(0, 36, 0);
}

static void a_dropped_run_stays_away(void)
{
    start();
    post("bad.csv --partition p");
    post("good.csv --partition p --replace");
    assert_imports(2, 0, 0);
    assert_int_equal(count_runs(), 1);
    test_shell("cp %s out/copy.dqrun", post("good.csv --partition q"));
    post("good.csv --partition q");
    assert_imports(2, 3, 0);
    assert_int_equal(test_shell("dqview prune --keep 1").code, 0);
    assert_imports(0, 5, 0);
    assert_int_equal(count_runs(), 2);
}

static void a_late_failure_hides_no_repair_and_says_so(void)
{
    start();
    test_shell("mv %s late.dqrun", post("bad.csv --partition p"));
    post("good.csv --partition p");
    assert_imports(1, 0, 0);
    assert_contains(test_shell("dqview import late.dqrun").err,
                    "run 2 came late: run 1 began after");
    assert_int_equal(test_shell("dqview gate a").code, 0);
    const char *told = test_shell("dqview diff 2 1").out;
    assert_contains(told, "came through an outbox");
    assert_contains(told, "fixed rows cannot be told from deleted ones");
    assert_contains(test_shell("dqview diff 1 2").out, "x|min");
}

static void a_late_failure_shows_that_its_rule_was_dropped_since(void)
{
    start();
    test_shell("mv %s late.dqrun; sed -i 's/\"min=0\"//' s.json", post("bad.csv --partition p1"));
    post("bad.csv --partition p2");
    assert_imports(1, 0, 0);
    test_shell("dqview import late.dqrun");
    assert_contains(test_shell("dqview gate a --from p2 --format json").out, "rule_changed");
}

static void deleted_rows_are_lost_by_their_count(void)
{
    start();
    post("bad.csv --partition p");
    test_write("less.csv", "id,x\n70001,1.50\n");
    post("less.csv --partition p");
    assert_contains(assert_imports(2, 0, 0).err, "a rows_lost incident");
    assert_int_equal(test_shell("dqview gate a").code, 1);
}

static void a_late_run_undoes_no_loss_that_keys_have_shown(void)
{
    start();
    test_shell(VALIDATE "bad.csv --partition p");
    post("bad.csv --partition p");
    test_write("other.csv", "id,x\n70001,1.50\n8,2.00\n9,3.10\n");
    assert_contains(test_shell(VALIDATE "other.csv --partition p").err, "rows_lost");
    assert_imports(1, 0, 0);
    assert_contains(test_shell("dqview gate a --format json").out, "rows_lost");
}

static void sensitive_values_stay_out_and_other_secrets_are_told(void)
{
    start_with("'primary_key': true, 'sensitive': true");
    for (int pod = 0; pod < 2; pod++) {
        test_write("secret", test_printf("%064d\n", pod));
        test_shell("chmod 600 secret; echo 7001%d,-1 >>bad.csv; DQVIEW_SECRET_FILE=secret " POST
                   "bad.csv",
                   pod);
    }
    struct buffer text = {0};
    dq_json_write(&text, unpack(post("bad.csv --partition other")), DQ_JSON_COMPACT);
    assert_contains(buffer_text(&text), "masked");
    assert_lacks(buffer_text(&text), "[70002");
    assert_lacks(buffer_text(&text), "70002\\n");
    buffer_free(&text);
    assert_imports(3, 0, 0);
    assert_contains(test_shell("dqview diff 1 2").out, "different secrets");
}

static void a_rule_over_earlier_partitions_never_passes_unseen(void)
{
    start_with("'checks': [{'rule': 'unique_across_partitions', 'within': 2}]");
    assert_int_equal(test_shell(VALIDATE "good.csv --partition p1").code, 0);
    struct outcome outcome = test_shell(POST "good.csv --partition p2");
    assert_int_equal(outcome.code, 2);
    assert_contains(outcome.err, "there is no history");
    assert_int_equal(test_shell(POST "good.csv --partition p3 --allow-skipped").code, 0);
    /* Its own history has no earlier partition, so it passes there. */
    assert_int_equal(test_shell(POST "good.csv --partition p4 --history own.db").code, 0);
    assert_imports(3, 0, 0);
    for (int i = 2; i <= 4; i++)
        assert_int_not_equal(test_shell("dqview gate a --from p%1$d --to p%1$d", i).code, 0);
    assert_contains(test_shell("dqview revalidate a p2").out, "a p2: failed, 3 of 3 rows");
}

static void a_pass_from_the_future_hides_no_failure(void)
{
    for (int order = 0; order < 3; order++) {
        start();
        test_shell("mv %s failure.dqrun", post("bad.csv --partition p"));
        forge("older.dqrun", unpack(test_path("failure.dqrun")),
              test_printf("{'time': %lld}", (long long)time(NULL) - 600));
        post_ahead("good.csv --partition p", 86400);
        struct outcome outcome =
            test_shell("dqview import %s", order == 0 ? "older.dqrun out" : "out");
        assert_contains(outcome.err, "is in the future, so it counts as older than any other run");
        test_shell("dqview import %s", order == 2 ? "failure.dqrun" : "older.dqrun");
        assert_int_equal(test_shell("dqview gate a").code, 1);
        assert_int_equal(test_shell("dqview prune --rebuild >&2; dqview gate a").code, 1);
    }
}

static void a_failure_from_the_future_counts_until_it_is_repaired(void)
{
    start();
    post("good.csv --partition p");
    post_ahead("bad.csv --partition p", 86400);
    assert_contains(assert_imports(2, 0, 0).err, "dated to when its file was written");
    assert_int_equal(test_shell("dqview gate a").code, 1);
    post("good.csv --partition p");
    assert_imports(1, 2, 0);
    assert_int_equal(test_shell("dqview gate a").code, 0);
}

static void a_clock_that_was_ahead_is_named(void)
{
    start();
    test_shell("touch -d yesterday %s", post("good.csv"));
    assert_contains(assert_imports(1, 0, 0).err, "if its machine's clock is ahead");
}

static void damage_is_named_and_stops_nothing_else(void)
{
    start();
    struct bytes whole = test_read(post("bad.csv"));
    for (size_t at = 0; at < whole.size; at++) {
        char *flipped = arena_copy(test_arena(), whole.data, whole.size);
        flipped[at] ^= 1;
        test_write_bytes(test_printf("out/cut%zu.dqrun", at), (struct bytes){whole.data, at});
        test_write_bytes(test_printf("out/flipped%zu.dqrun", at),
                         (struct bytes){flipped, whole.size});
    }
    test_write("out/new.dqrun", "dqview run file 2\nanything");
    const char *told = test_shell("dqview import out").err;
    assert_contains(told, "out/cut0.dqrun: it is cut short");
    assert_contains(told, "out/flipped99.dqrun: it is cut short or damaged");
    assert_contains(told, "out/new.dqrun: it is a run file of version 2");
    assert_contains(told, test_printf("Imported 1 run; 0 already there; %s files broken",
                                      format_count(2 * (int64_t)whole.size + 1).text));
    assert_int_equal(count_runs(), 1);
}

static void a_forged_run_must_hold_together(void)
{
    static const char *const cases[][2] = {
        {"{'status': 'passed'}", "the status 'passed' does not fit"},
        {"{'status': 'error'}", "the status 'error' does not fit"},
        {"{'status': 'fine'}", "'status' is none that a run has"},
        {"{'partial': true}", "the status 'failed' does not fit"},
        {"{'asset': null}", "the key 'asset' is missing"},
        {"{'partition': 'a\\u0000b'}", ""},
        {"{'time': 999999999999}", "'time' is out of range"},
        {"{'micros': 1000000}", "'time' is out of range"},
        {"{'rows': -5}", "'rows' must be a whole number"},
        {"{'failed_rows': 9223372036854775807}", "'failed_rows' is out of range"},
        {"{'rows': 4}", "the measures do not fit"},
        {"{'measures': 'AAAA'}", "a run's measures are unreadable"},
        {"{'measures': 5}", "'measures' must be base64"},
        {"{'columns': []}", "the evidence of 'x|min' does not fit"},
        {"{'rules': [5]}", "rule 1: the key 'id' is missing"},
        {"{'key': [5]}", "'key' must list names and types"},
        {"{'notes': [5]}", "'notes' must be a list of texts"},
        {"{'source.paths': ['bad.csv']}", "the recorded source is not an absolute path"},
        {"{'schema': null}", "the key 'schema' is missing"},
        {"{'backfill.labels': ['p', 'p']}", "it has the partition 'p' twice"},
        {"{'extra': {'stored': {'path': '/'}}}", "a run from another machine cannot have 'stored'"},
    };
    start();
    json_t *run = unpack(post("bad.csv"));
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        forge(test_printf("out/%zu.dqrun", i), run, cases[i][0]);
    struct buffer bomb = {0};
    for (int i = 0; i < 3000000; i++)
        buffer_puts(&bomb, "{},");
    seal("out/bomb.dqrun", &bomb);
    const char *told = assert_imports(1, 0, DQ_COUNT(cases) + 1).err;
    for (size_t i = 0; i < DQ_COUNT(cases); i++)
        assert_contains(told, test_printf("out/%zu.dqrun: %s", i, cases[i][1]));
    assert_contains(told, "out/bomb.dqrun: the run has more than 4 million values");
    assert_contains(test_shell("dqview import out --history h.db --asset b").err,
                    "names its own asset");
}

TESTS(TEST(an_outbox_needs_no_history_and_makes_none),
      TEST(an_imported_run_shows_what_a_direct_one_does),
      TEST(a_named_history_gets_the_run_too_but_only_once),
      TEST(a_run_that_cannot_be_written_is_no_pass), TEST(a_file_is_as_private_as_its_source),
      TEST(the_api_takes_an_outbox), TEST(each_run_is_taken_once),
      TEST(writers_and_importers_may_work_at_once), TEST(a_dropped_run_stays_away),
      TEST(a_late_failure_hides_no_repair_and_says_so),
      TEST(a_late_failure_shows_that_its_rule_was_dropped_since),
      TEST(deleted_rows_are_lost_by_their_count),
      TEST(a_late_run_undoes_no_loss_that_keys_have_shown),
      TEST(sensitive_values_stay_out_and_other_secrets_are_told),
      TEST(a_rule_over_earlier_partitions_never_passes_unseen),
      TEST(a_pass_from_the_future_hides_no_failure),
      TEST(a_failure_from_the_future_counts_until_it_is_repaired),
      TEST(a_clock_that_was_ahead_is_named), TEST(damage_is_named_and_stops_nothing_else),
      TEST(a_forged_run_must_hold_together))
