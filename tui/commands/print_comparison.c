#include "tui/commands/print_run.h"

#include "tui/commands/print.h"
#include "tui/widgets/text.h"

static const enum tone tones[] = {
    [CHANGE_NEW] = TONE_BAD,          [CHANGE_WORSE] = TONE_BAD,  [CHANGE_RULE_CHANGED] = TONE_WARN,
    [CHANGE_IMPROVED] = TONE_WARN,    [CHANGE_FIXED] = TONE_GOOD, [CHANGE_UNCHANGED] = TONE_PLAIN,
    [CHANGE_NOT_COMPARED] = TONE_DIM,
};

/* Between partitions the rate decides, so it stands beside the count. */
static void add_side(struct listing *listing, const struct rule_change *change, size_t side,
                     bool with_rate)
{
    const struct rule_result *rule = side ? change->after : change->before;
    struct buffer text = {0};
    rule_change_describe_side(&text, change, side);
    if (rule && with_rate && rule->failed > 0 && rule->tested > 0)
        buffer_printf(&text, " (%s)", text_percent(rule->failed, rule->tested).text);
    listing_cell(listing, TONE_PLAIN, "%s", printable(&text));
    buffer_free(&text);
}

static bool follows_keys(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_rules - comparison->n_quiet; i++) {
        if (comparison->rules[i].has_fates)
            return true;
    }
    return false;
}

static dq_status print_rules(const struct comparison *comparison, struct dq_error *err)
{
    bool keyed = follows_keys(comparison);
    struct buffer text = {0};
    struct listing listing = {.headings = (const char *const[]){
                                  "RULE", "CHANGE", ">BEFORE", ">AFTER", keyed ? ">FIXED" : NULL,
                                  ">STILL", ">OTHER", ">GONE", ">NEW", NULL}};
    for (size_t i = 0; i < comparison->n_rules - comparison->n_quiet; i++) {
        const struct rule_change *rule = &comparison->rules[i];
        listing_cell(&listing, TONE_PLAIN, "%s", rule->id);
        listing_cell(&listing, tones[rule->change], "%s", change_words(rule));
        add_side(&listing, rule, 0, !comparison->same_partition);
        add_side(&listing, rule, 1, !comparison->same_partition);
        for (int fate = 0; keyed && fate < FATE_COUNT; fate++) {
            text.size = 0;
            fate_describe(&text, rule, fate);
            bool lost = fate == FATE_GONE && rule->fates[fate].count > 0;
            listing_cell(&listing, lost ? TONE_BAD : TONE_PLAIN, "%s", printable(&text));
        }
    }
    listing.text.failed |= text.failed;
    buffer_free(&text);
    return listing_print(&listing, err);
}

static dq_status print_columns(const struct comparison *comparison, struct dq_error *err)
{
    struct buffer text = {0};
    struct listing listing = {.headings = (const char *const[]){"COLUMN", "CHANGE", NULL}};
    for (size_t i = 0; i < comparison->n_columns; i++) {
        text.size = 0;
        column_change_describe(&text, &comparison->columns[i], text_sign(SIGN_ARROW));
        listing_cell(&listing, TONE_PLAIN, "%s", comparison->columns[i].name);
        listing_cell(&listing, TONE_PLAIN, "%s", printable(&text));
    }
    listing.text.failed |= text.failed;
    buffer_free(&text);
    return listing_print(&listing, err);
}

static dq_status print_headline(const struct comparison *comparison, struct dq_error *err)
{
    struct buffer text = {0};
    const char *arrow = text_sign(SIGN_ARROW);
    if (comparison->before && !comparison->after->id)
        buffer_printf(&text, "Run %lld %s now. ", (long long)comparison->before->id, arrow);
    else if (comparison->before)
        buffer_printf(&text, "Run %lld %s run %lld. ", (long long)comparison->before->id, arrow,
                      (long long)comparison->after->id);
    comparison_describe(&text, comparison, arrow);
    print_line(TONE_STRONG, "%s", printable(&text));
    dq_status status = buffer_status(&text, err);
    buffer_free(&text);
    return status;
}

dq_status print_comparison(const struct comparison *comparison, struct dq_error *err)
{
    DQ_TRY(print_headline(comparison, err));
    print_blank_line();
    if (comparison->n_rules > comparison->n_quiet)
        DQ_TRY(print_rules(comparison, err));
    if (comparison->n_quiet > 0)
        print_line(TONE_DIM, "%s passed in both.",
                   text_counted((int64_t)comparison->n_quiet, "rule").text);
    if (comparison->n_columns > 0) {
        print_blank_line();
        DQ_TRY(print_columns(comparison, err));
    }
    for (size_t i = 0; i < json_array_size(comparison->notes); i++) {
        if (i == 0)
            print_blank_line();
        print_line(TONE_WARN, "%s %s", text_sign(SIGN_WARNED),
                   dq_json_text(json_array_get(comparison->notes, i)));
    }
    return DQ_OK;
}
