#include "engine/workflows/backtest/backtest.h"

#include "engine/dialects/dialects.h"
#include "tui/commands/print.h"
#include "tui/commands/print_rows.h"
#include "tui/commands/with_history.h"
#include "tui/widgets/text.h"

enum { ROWS_SHOWN = 5, PARTITIONS_SHOWN = 10 };

static const struct option_spec options[] = {
    {.name = "schema", .argument = "FILE", .help = "try this schema"},
    {.name = "dialect",
     .argument = "NAME",
     .help = "read the schema as this dialect; default: detected"},
    {.name = "expr",
     .argument = "EXPRESSION",
     .help = "try one more check, which every row should pass"},
    {.name = "from",
     .argument = "PARTITION",
     .help = "start at this partition; default: the earliest"},
    {.name = "to", .argument = "PARTITION", .help = "end at this partition; default: the latest"},
    {.name = "allow-untested", .help = "accept partitions that have changed or cannot be read"},
    {0},
};

static void print_changes(const struct backtest *backtest, struct buffer *text)
{
    for (size_t i = 0; i < backtest->diff.n_changes; i++) {
        text->size = 0;
        schema_change_describe(text, &backtest->diff.changes[i], text_sign(SIGN_ARROW));
        print_line(TONE_PLAIN, "%s", printable(text));
    }
    if (backtest->diff.n_changes == 0)
        print_line(TONE_DIM, "It means the same as the schema that %s used last.", backtest->asset);
    if (backtest->n_older > 0)
        print_line(TONE_DIM, "Another schema than that judged %s, so more may differ there.",
                   text_counted((int64_t)backtest->n_older, "partition").text);
}

static dq_status print_rules(const struct backtest *backtest, struct buffer *text,
                             struct dq_error *err)
{
    struct listing listing = {.headings =
                                  (const char *const[]){"RULE", "CHANGE", ">PARTITIONS BEFORE",
                                                        ">AFTER", ">ROWS BEFORE", ">AFTER", NULL}};
    for (size_t i = 0; i < backtest_count_edited(backtest); i++) {
        const struct tried_rule *rule = backtest_edited(backtest, i);
        listing_cell(&listing, TONE_PLAIN, "%s", rule->id);
        listing_cell(&listing, TONE_PLAIN, "%s", edit_name(rule->edit));
        for (enum side side = BEFORE; side < SIDES; side++) {
            text->size = 0;
            tried_side_describe(text, &rule->sides[side]);
            listing_cell(&listing, TONE_PLAIN, "%s", printable(text));
        }
        for (enum side side = BEFORE; side < SIDES; side++)
            listing_count(&listing,
                          rule->sides[side].expects ? rule->sides[side].rows : COUNT_UNKNOWN);
    }
    print_blank_line();
    return listing_print(&listing, err);
}

static dq_status print_effect(const struct tried_rule *rule, enum effect which, struct buffer *text,
                              struct dq_error *err)
{
    const struct tried_effect *effect = &rule->effects[which];
    if (!tried_effect_is_any(effect))
        return DQ_OK;
    text->size = 0;
    tried_effect_describe(text, rule, which);
    print_blank_line();
    print_line(which == LET_THROUGH ? TONE_WARN : TONE_BAD, "%s: %s", rule->id, printable(text));
    text->size = 0;
    cause_describe(text, effect->rule.cause);
    if (text->size > 0)
        print_line(TONE_PLAIN, "when %s%s%s", printable(text),
                   effect->cause_partition ? ", in " : "",
                   effect->cause_partition ? effect->cause_partition : "");
    const json_t *rows = effect->rule.evidence ? effect->rule.evidence->rows : NULL;
    size_t count = json_array_size(rows), shown = DQ_MIN(count, (size_t)ROWS_SHOWN);
    struct row_listing listing = {.run = &effect->table};
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < shown; i++)
        rc = row_listing_add(&listing, json_array_get(rows, i * count / shown), err);
    return row_listing_end(&listing, rc, err);
}

/* The latest whose verdict would change, or that were not tested. */
static dq_status print_partitions(const struct backtest *backtest, bool tested,
                                  struct dq_error *err)
{
    struct listing listing = {.headings = (const char *const[]){"", "", NULL}};
    size_t count = 0;
    for (size_t i = backtest->recorded.partitions.count; i-- > 0;) {
        const struct tried_partition *tried = &backtest->tried[i];
        const char *label = backtest->recorded.partitions.items[i].label;
        bool is_wanted =
            tested ? tried_partition_effect(tried) != EFFECTS : tried->state != TRIAL_TESTED;
        if (!is_wanted || count++ >= PARTITIONS_SHOWN)
            continue;
        struct buffer words = {0};
        tried_partition_describe(&words, tried, text_sign(SIGN_ARROW));
        listing_cell(&listing, TONE_PLAIN, "%s", label ? label : "-");
        listing_cell(&listing, tested ? run_tone(tried->sides[AFTER]) : TONE_DIM, "%s",
                     printable(&words));
        buffer_free(&words);
    }
    if (count == 0)
        return DQ_OK;
    print_blank_line();
    DQ_TRY(listing_print(&listing, err));
    if (count > PARTITIONS_SHOWN)
        print_line(TONE_DIM, "and %s more", text_count((int64_t)(count - PARTITIONS_SHOWN)).text);
    return DQ_OK;
}

static dq_status print_backtest(const struct backtest *backtest, struct buffer *text,
                                struct dq_error *err)
{
    print_changes(backtest, text);
    if (backtest_count_edited(backtest) > 0)
        DQ_TRY(print_rules(backtest, text, err));
    for (size_t i = 0; i < backtest_count_edited(backtest); i++) {
        DQ_TRY(print_effect(backtest_edited(backtest, i), NEWLY_FAILING, text, err));
        DQ_TRY(print_effect(backtest_edited(backtest, i), LET_THROUGH, text, err));
    }
    DQ_TRY(print_partitions(backtest, true, err));
    DQ_TRY(print_partitions(backtest, false, err));
    text->size = 0;
    backtest_describe(text, backtest);
    print_blank_line();
    print_line(TONE_STRONG, "%s: %s", backtest->asset, printable(text));
    return DQ_OK;
}

static enum exit_code conclude(const struct invocation *call, const struct backtest *backtest)
{
    if (backtest->verdicts[LET_THROUGH] + backtest->verdicts[NEWLY_FAILING] > 0)
        return EXIT_FAILED;
    if (backtest->states[TRIAL_TESTED] == 0)
        print_failure("no partition could be tested");
    else if (backtest_count_untested(backtest) > 0 && !option_given(call, "allow-untested"))
        print_failure("not every partition was tested: narrow the range with the option 'from', or "
                      "accept that with --allow-untested");
    else
        return EXIT_PASSED;
    return EXIT_COULD_NOT_RUN;
}

static dq_status test_and_print(struct history_call *context, const struct trial_request *request,
                                struct backtest *backtest, struct dq_error *err)
{
    const struct invocation *call = context->call;
    struct label_range range = {call->arguments[0], option_text(call, "from"),
                                option_text(call, "to")};
    DQ_TRY(backtest_start(request, &range, backtest, err));
    struct progress_bar *bar = progress_bar_start(call->progress);
    dq_status rc = backtest_finish(backtest, request, err);
    progress_bar_stop(bar);
    DQ_TRY(rc);
    struct buffer text = {0};
    rc = format_is(call, "json") ? print_json(backtest_to_json(backtest), err)
                                 : print_backtest(backtest, &text, err);
    buffer_free(&text);
    context->code = conclude(call, backtest);
    return rc;
}

static dq_status try_schema(struct history_call *context, struct dq_error *err)
{
    const struct invocation *call = context->call;
    const char *path = option_text(call, "schema"), *expression = option_text(call, "expr");
    struct standing_cache lookups = {0};
    struct schema *schema = NULL;
    struct trial_request request = {
        .history = context->history, .progress = call->progress, .lookups = &lookups};
    if (!path == !expression)
        return dq_fail(err, "backtest needs either --schema FILE or --expr EXPRESSION");
    DQ_TRY(option_request(call, &request.resources, err));
    if (path)
        DQ_TRY(schema_load(path, option_text(call, "dialect"), &schema, err));
    else if (!(request.check = arena_keep(&context->arena, check_of_expression(expression))))
        return dq_no_memory(err);
    request.schema = schema;
    struct backtest backtest = {0};
    dq_status rc = test_and_print(context, &request, &backtest, err);
    backtest_free(&backtest);
    arena_free(&lookups.arena);
    schema_free(schema);
    return rc;
}

static dq_status run_backtest(const struct invocation *call, enum exit_code *code,
                              struct dq_error *err)
{
    return with_history(call, HISTORY_READ, try_schema, code, err);
}

const struct command backtest_command = {
    .name = "backtest",
    .usage = "ASSET",
    .summary = "Try another schema on the recorded partitions.",
    .details = "Give --schema or --expr. Nothing is recorded.\n"
               "Exit 1 if a verdict would change.",
    .min_arguments = 1,
    .max_arguments = 1,
    .request_options = OPTIONS_RESOURCES,
    .options = options,
    .run = run_backtest,
};
