/* The calls that take a frame. The frames are files, exported as Arrow streams. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/dqview.h"
#include "engine/formats/arrow/arrow_export.h"
#include "engine/sources/location.h"
#include "tests/support/runs.h"
#include "tests/support/typed_source.h"

static dq_status open_file(const void *path, struct arena *arena, struct source **out,
                           struct dq_error *err)
{
    struct source_request *request = ARENA_NEW(arena, struct source_request, 1);
    const char **paths = ARENA_NEW(arena, const char *, 1);
    assert_true(request && paths);
    paths[0] = path;
    *request = (struct source_request){.location = {.paths = paths, .n_paths = 1}};
    return source_open(request, out, err);
}

/* `rows` are JSON objects, quoted as for test_json. */
static struct ArrowArrayStream *frame_of(const char *rows)
{
    struct dq_error err;
    struct ArrowArrayStream *stream = ARENA_NEW(test_arena(), struct ArrowArrayStream, 1);
    assert_ok(arrow_export(open_file, test_write_json("frame.json", rows), stream, &err));
    return stream;
}

static const char *request(const char *more)
{
    struct buffer text = {0};
    dq_json_write(&text,
                  test_json(test_printf(
                      "{'asset': 'a', 'history': '%s', 'schema': {'columns': [{'name': 'id', "
                      "'type': 'Int64', 'cast': true, 'primary_key': true}]}%s}",
                      test_path("history.db"), more)),
                  DQ_JSON_COMPACT);
    return arena_take_text(test_arena(), &text);
}

static json_t *answer(const struct dqview *handle)
{
    return outcome_json((struct outcome){.out = dqview_answer(handle, NULL)});
}

static void an_exported_source_reads_back_the_same(void)
{
    struct dq_error err;
    struct source *source = NULL;
    json_t *values = NULL;
    struct source_request frame = {
        .location.stream =
            frame_of("[{'n': -1, 'x': 0.5, 's': 'a', 'p': true, 'l': [1, null], 'o': {'k': 2}},"
                     " {'n': null, 'x': null, 's': '', 'p': null, 'l': null, 'o': null}]")};
    assert_ok(source_open(&frame, &source, &err));
    assert_ok(typed_source_values(source, &values, &err));
    assert_json(values, "{'n': [-1, null], 'x': [0.5, null], 's': ['a', ''], 'p': [true, null],"
                        " 'l': [[1, null], null], 'o': [{'k': 2}, null]}");
    source_close(source);
}

static void filtering_gives_each_rows_verdicts(void)
{
    struct dqview *handle = dqview_new();
    struct dq_error err;
    struct ArrowArrayStream judged;
    struct source *source = NULL;
    json_t *values = NULL;
    const char *rows = "[{'id': '1'}, {'id': 'x'}, {'id': '2'}, {'id': '2'}]";
    assert_int_equal(dqview_filter(handle, request(""), frame_of(rows), &judged), DQVIEW_OK);
    assert_json(dq_json_member(answer(handle), "removing"), "['primary_key', 'id|dtype']");
    assert_ok(source_open(&(struct source_request){.location.stream = &judged}, &source, &err));
    assert_ok(typed_source_values(source, &values, &err));
    assert_json(dq_json_member(values, "id"), "[1, null, 2, 2]");
    assert_json(dq_json_member(values, "dqview fails 0"), "[false, false, true, true]");
    source_close(source);

    assert_int_equal(dqview_filter(handle, request(""), frame_of("[{'n': 1}]"), &judged),
                     DQVIEW_OK);
    assert_json(dq_json_member(answer(handle), "without_rows"), "'id|missing'");
    judged.release(&judged);

    const char *shallow = request(", 'depth': 'schema'");
    assert_int_equal(dqview_filter(handle, shallow, frame_of(rows), &judged), DQVIEW_INVALID);
    assert_null(judged.release);
    dqview_free(handle);
}

static void only_a_failed_frame_is_quarantined(void)
{
    struct dqview *handle = dqview_new();
    const char *path = test_path("kept/a.parquet");
    const char *keeping = request(test_printf(", 'quarantine': '%s'", path));
    assert_int_equal(dqview_validate(handle, keeping, frame_of("[{'id': 1}]")), DQVIEW_OK);
    assert_int_not_equal(access(path, F_OK), 0);
    test_shell("chmod 755 .; chmod 600 history.db");
    assert_int_equal(dqview_validate(handle, keeping, frame_of("[{'id': 1}, {'id': 1}]")),
                     DQVIEW_OK);
    json_t *again =
        json_array_get(outcome_json(test_shell("dqview revalidate a --format json")), 0);
    assert_int_equal(test_number(test_rule_json(again, "primary_key"), "failed"), 2);
    assert_string_equal(test_shell("stat -c %%a kept kept/a.parquet").out, "700\n600\n");
    dqview_free(handle);
}

static void keys_that_are_cast_alike_have_one_route(void)
{
    static const char rows[] = "[{'id': '+7'}, {'id': '8'}, {'id': '07'}, {'id': 'x'}]";
    struct dqview *handle = dqview_new();
    const char *shuffle = request(", 'rules': ['primary_key']");
    int64_t routes[4];
    size_t size = 0;
    assert_int_equal(dqview_distribute(handle, request(""), frame_of(rows)), DQVIEW_OK);
    assert_json(dq_json_member(answer(handle), "shuffles"),
                "[{'columns': ['id'], 'rules': ['primary_key']}]");
    assert_int_equal(dqview_route(handle, shuffle, frame_of(rows)), DQVIEW_OK);
    const char *bytes = dqview_answer(handle, &size);
    assert_int_equal(size, sizeof routes);
    memcpy(routes, bytes, sizeof routes);
    assert_true(routes[0] == routes[2] && routes[0] != routes[1]);

    const char verdicts[] = {DQVIEW_FAILS, DQVIEW_PASSES, DQVIEW_FAILS, DQVIEW_NOT_TESTED};
    assert_int_equal(dqview_verdicts(handle, shuffle, frame_of(rows)), DQVIEW_OK);
    assert_memory_equal(dqview_answer(handle, NULL), verdicts, sizeof verdicts);
    assert_int_equal(dqview_route(handle, request(", 'rules': ['id|dtype']"), frame_of(rows)),
                     DQVIEW_INVALID);
    dqview_free(handle);
}

static void tallies_merge_into_one_run(void)
{
    static const char rows[] = "[{'id': 1, 'alone': false}, {'id': 2, 'alone': true}]";
    static const char supplied[] = ", 'supplied': {'primary_key': {'column': 'alone'}}";
    struct dqview *handle = dqview_new();
    struct dqview_tally tallies[2];
    for (size_t i = 0; i < DQ_COUNT(tallies); i++) {
        const char *share = request(test_printf("%s, 'share': %zu", supplied, i));
        assert_int_equal(dqview_share(handle, share, frame_of(rows)), DQVIEW_OK);
        const char *tally = dqview_answer(handle, &tallies[i].size);
        tallies[i].data = arena_copy(test_arena(), tally, tallies[i].size);
    }
    assert_int_equal(dqview_merge(handle, request(supplied), frame_of(rows), tallies, 2),
                     DQVIEW_OK);
    assert_int_equal(test_number(answer(handle), "rows"), 4);
    assert_int_equal(test_number(test_rule_json(answer(handle), "primary_key"), "failed"), 2);
    const char *more = test_printf("%s, 'kept_in': {'paths': ['/lake/t']}", supplied);
    assert_int_equal(dqview_merge(handle, request(more), frame_of(rows), tallies, 2), DQVIEW_OK);
    assert_json(dq_json_member(dq_json_member(answer(handle), "kept_in"), "paths"), "['/lake/t']");
    more = test_printf("%s, 'quarantine': '%s'", supplied, test_path("copy.parquet"));
    assert_int_equal(dqview_merge(handle, request(more), frame_of(rows), tallies, 2),
                     DQVIEW_INVALID);
    assert_contains(dqview_error(handle), "'quarantine' cannot be distributed");
    tallies[1] = tallies[0];
    assert_int_equal(dqview_merge(handle, request(supplied), frame_of(rows), tallies, 2),
                     DQVIEW_INVALID);
    assert_json(dq_json_member(answer(handle), "status"), "'error'");
    dqview_free(handle);
}

static const char *sensitive_request(const json_t *watched)
{
    json_t *keys = test_json(test_printf(
        "{'asset': 'people', 'history': '%s', 'share': 0, 'allow_skipped': true, 'schema': "
        "{'columns': [{'name': 'ssn', 'type': 'String', 'primary_key': true, 'sensitive': true, "
        "'checks': ['max_length=3']}]}}",
        test_path("history.db")));
    struct buffer text = {0};
    assert_true(!watched || json_object_set(keys, "watched", (json_t *)watched) == 0);
    dq_json_write(&text, keys, DQ_JSON_COMPACT);
    return arena_take_text(test_arena(), &text);
}

/* The share is judged as on another machine, whose own secret it must neither read nor make. */
static void distribute_sensitive(const char *rows)
{
    struct dqview *handle = dqview_new();
    struct dqview_tally tally;
    setenv("DQVIEW_SECRET_FILE", test_path("driver"), 1);
    assert_int_equal(dqview_distribute(handle, sensitive_request(NULL), frame_of(rows)), DQVIEW_OK);
    const char *passed_on = sensitive_request(dq_json_member(answer(handle), "watched"));
    setenv("DQVIEW_SECRET_FILE", test_path("executor"), 1);
    assert_int_equal(dqview_share(handle, passed_on, frame_of(rows)), DQVIEW_OK);
    const char *bytes = dqview_answer(handle, &tally.size);
    tally.data = arena_copy(test_arena(), bytes, tally.size);
    assert_null(memmem(tally.data, tally.size, "private", 7));
    assert_int_equal(dqview_merge(handle, passed_on, frame_of(rows), &tally, 1), DQVIEW_OK);
    assert_int_not_equal(access(test_path("executor"), F_OK), 0);
    dqview_free(handle);
}

static void shares_follow_a_sensitive_key_under_the_drivers_secret(void)
{
    unlink(test_path("history.db"));
    distribute_sensitive("[{'ssn': 'private 1'}, {'ssn': 'private 2'}, {'ssn': 'private 3'}]");
    distribute_sensitive("[{'ssn': 'private 1'}, {'ssn': 'private 2'}]");
    const json_t *rule =
        test_rule_json(outcome_json(test_shell("dqview diff 1 2 --format json")), "ssn|max_length");
    assert_int_equal(test_number(dq_json_member(rule, "rows"), "still_failing"), 2);
    assert_int_equal(test_number(dq_json_member(rule, "rows"), "gone"), 1);
}

static enum dqview_status record_kept(struct dqview *handle, const json_t *run, const char *place)
{
    json_t *keys = test_json(test_printf("{'history': '%s', 'run': %lld, 'kept_in': %s}",
                                         test_path("history.db"),
                                         json_integer_value(json_object_get(run, "run")), place));
    struct buffer text = {0};
    dq_json_write(&text, keys, DQ_JSON_COMPACT);
    return dqview_record_kept(handle, arena_take_text(test_arena(), &text));
}

static json_t *validated(struct dqview *handle, const char *rows, const char *more)
{
    const char *keys = request(test_printf(", 'partition': 'kept'%s", more));
    assert_int_equal(dqview_validate(handle, keys, frame_of(rows)), DQVIEW_OK);
    return answer(handle);
}

static void a_frame_is_validated_again_where_it_was_stored(void)
{
    struct dqview *handle = dqview_new();
    const char *table = test_write("table.csv", "id\n");
    const char *place = test_printf("{'paths': ['%s']}", table);
    assert_int_equal(record_kept(handle, validated(handle, "[{'id': 1}]", ""), place), DQVIEW_OK);
    assert_int_equal(test_shell("dqview gate a --from kept --to kept").code, 0);
    struct outcome gone = test_shell("dqview revalidate a kept");
    assert_int_equal(gone.code, 2);
    assert_contains(gone.err, "holds none of the rows of run");
    test_write("table.csv", "id\n1\n");
    assert_contains(test_shell("dqview revalidate a kept").out, "passed, 1 row");

    validated(handle, "[{'id': 1}]",
              test_printf(", 'kept_in': {'paths': ['%s']}", test_write("twice.csv", "id\n1\n1\n")));
    assert_int_equal(test_shell("dqview revalidate a kept").code, 1);

    /* The table still holds the frame before this one. */
    validated(handle, "[{'id': 1}]", test_printf(", 'kept_in': %s", place));
    validated(handle, "[{'id': 1}, {'id': 1}]", "");
    assert_contains(test_shell("dqview revalidate a kept").err, "has no source to read again");
    dqview_free(handle);
}

static void a_place_is_checked_and_holds_no_secret(void)
{
    struct dqview *handle = dqview_new();
    json_t *run = validated(handle, "[{'id': 1}]",
                            ", 'kept_in': {'paths': ['postgresql://me:secret@db/shop']}");
    assert_json(json_object_get(run, "kept_in"), "{'paths': ['postgresql://me@db/shop']}");
    assert_int_equal(record_kept(handle, run, "{'paths': []}"), DQVIEW_INVALID);
    assert_int_equal(record_kept(handle, run, "{'paths': ['a'], 'tabel': 't'}"), DQVIEW_INVALID);
    assert_int_equal(record_kept(handle, test_json("{'run': 999}"), "{'paths': ['a']}"),
                     DQVIEW_INVALID);
    dqview_free(handle);
}

TESTS(TEST(a_frame_is_validated_again_where_it_was_stored),
      TEST(a_place_is_checked_and_holds_no_secret), TEST(filtering_gives_each_rows_verdicts),
      TEST(shares_follow_a_sensitive_key_under_the_drivers_secret),
      TEST(an_exported_source_reads_back_the_same), TEST(only_a_failed_frame_is_quarantined),
      TEST(keys_that_are_cast_alike_have_one_route), TEST(tallies_merge_into_one_run))
