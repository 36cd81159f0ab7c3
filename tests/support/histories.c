#include "tests/support/histories.h"

#include <stdlib.h>

#include "db/waivers.h"
#include "model/base/hash.h"
#include "model/run/rule_match.h"

enum { MOST_RULES = 8 };

struct history *test_history(const char *name)
{
    struct dq_error err;
    struct history *history = NULL;
    assert_ok(history_open(test_path(name), HISTORY_CREATE, &history, &err));
    return history;
}

static void add_made_rule(struct run *run, char *word)
{
    char *outcome = strchr(word, '=');
    assert_true(outcome && run->n_rules < MOST_RULES);
    *outcome++ = '\0';
    const char *id = arena_copy(&run->arena, word, strcspn(word, "@"));
    struct bytes stem = rule_stem(id);
    const char *definition =
        arena_printf(&run->arena, "%.*s%s", (int)stem.size, stem.data, word + strlen(id));
    bool skipped = strcmp(outcome, "skip") == 0;
    int64_t failed = skipped ? COUNT_UNKNOWN : strtoll(outcome, NULL, 10);
    run->rules[run->n_rules++] = (struct rule_result){
        .id = id,
        .expects = definition,
        .definition_hash = hash_bytes(bytes_of(definition)),
        .status = skipped      ? RULE_SKIPPED
                  : failed > 0 ? RULE_FAILED
                               : RULE_PASSED,
        .failed = failed,
        .tested = skipped ? COUNT_UNKNOWN : run->rows,
    };
    if (rule_is_extra_column(id))
        run->rules[run->n_rules - 1].failed = COUNT_UNKNOWN;
    else
        json_array_append_new(dq_json_member(run->schema, "checks"), json_string(definition));
}

struct run *test_made_run(const char *partition, int64_t rows, const char *rules)
{
    static int64_t clock = 1700000000;
    struct run *run = run_new();
    assert_non_null(run);
    run->asset = "a";
    run->partition = partition;
    run->time = clock++;
    if (strcmp(rules, "error") == 0 || strcmp(rules, "skipped") == 0) {
        run->status = rules[0] == 'e' ? RUN_ERROR : RUN_SKIPPED;
        run->error = "it broke";
        return run;
    }
    run->rows = rows;
    run->source.hash = arena_printf(&run->arena, "%lld", (long long)rows);
    run->schema = arena_keep(&run->arena, json_pack("{s[]}", "checks"));
    run->rules = ARENA_NEW(&run->arena, struct rule_result, MOST_RULES);
    char *rest = arena_strdup(&run->arena, rules);
    for (char *word = NULL; (word = strsep(&rest, " ")) && *word;)
        add_made_rule(run, word);
    run_settle(run);
    return run;
}

int64_t test_record_run(struct history *history, struct run *run, bool replace)
{
    struct dq_error err;
    assert_ok(history_record(history, run, replace, &err));
    int64_t id = run->id;
    run_free(run);
    return id;
}

int64_t test_record(struct history *history, const char *partition, int64_t rows, const char *rules)
{
    return test_record_run(history, test_made_run(partition, rows, rules), false);
}

struct run *test_backfill(struct run *run, int first, int count, int apart)
{
    struct dq_error err;
    json_t *labels = arena_keep(test_arena(), json_array());
    for (int i = 0; i < count; i++)
        assert_ok(dq_json_push(labels, json_string(test_hour(first + i * apart)), &err));
    assert_ok(run_set_partitions(run, labels, &err));
    return run;
}

const char *test_hour(int hour)
{
    return test_printf("2026-12-%02dT%02d", 1 + hour / 24, hour % 24);
}

size_t test_waive(struct history *history, const char *first, const char *last, const char *rule)
{
    struct dq_error err;
    struct incident_list accepted;
    struct waiver waiver = {
        .asset = "a", .first = first, .last = last, .rule = rule, .reason = "known"};
    assert_ok(history_waive(history, test_arena(), &waiver, &accepted, &err));
    return accepted.count;
}

static const char *shortened(const char *label)
{
    return !label ? "-" : strncmp(label, "2026-12-", 8) == 0 ? label + 8 : label;
}

const char *test_incidents(struct history *history)
{
    struct dq_error err;
    struct incident_list incidents;
    struct buffer text = {0};
    assert_ok(
        history_incidents(history, test_arena(), &(struct incident_filter){0}, &incidents, &err));
    for (size_t i = 0; i < incidents.count; i++) {
        const struct incident *incident = &incidents.items[i];
        buffer_printf(&text, "%s%s ", i > 0 ? "; " : "", incident_kind_name(incident->kind));
        if (incident->rule)
            buffer_printf(&text, "%s ", incident->rule);
        buffer_puts(&text, shortened(incident->first));
        if (incident->partitions > 1)
            buffer_printf(&text, "..%s x%d", shortened(incident->last), (int)incident->partitions);
        if (incident->failed != COUNT_UNKNOWN)
            buffer_printf(&text, " =%d", (int)incident->failed);
    }
    return arena_take_text(test_arena(), &text);
}
