/* Before and after, rule by rule: the table that a comparison and a summary share. */
#include "tui/views/views.h"

const char fate_legend[] =
    "Of the keys that failed before, FIXED pass every rule now, STILL fail this one, OTHER fail "
    "another, and GONE are no longer in the data. NEW did not fail it before. A + means at least.";

static const struct column columns[] = {
    {.flags = COLUMN_GRAPHIC},
    {"RULE", .least = 12},
    {"CHANGE", .flags = 0},
    [BEFORE_COLUMN] = {"BEFORE", .flags = COLUMN_RIGHT},
    {"AFTER", .flags = COLUMN_RIGHT},
    [FIRST_FATE_COLUMN + FATE_FIXED] = {"FIXED", .flags = COLUMN_RIGHT},
    [FIRST_FATE_COLUMN + FATE_STILL] = {"STILL", .flags = COLUMN_RIGHT},
    [FIRST_FATE_COLUMN + FATE_OTHER] = {"OTHER", .flags = COLUMN_RIGHT},
    [FIRST_FATE_COLUMN + FATE_GONE] = {"GONE", .flags = COLUMN_RIGHT},
    [FIRST_FATE_COLUMN + FATE_NEW] = {"NEW", .flags = COLUMN_RIGHT},
};

static const enum sign signs[] = {
    [CHANGE_NEW] = SIGN_WORSE,
    [CHANGE_WORSE] = SIGN_WORSE,
    [CHANGE_RULE_CHANGED] = SIGN_CHANGED,
    [CHANGE_IMPROVED] = SIGN_BETTER,
    [CHANGE_FIXED] = SIGN_PASSED,
    [CHANGE_UNCHANGED] = SIGN_SAME,
    [CHANGE_NOT_COMPARED] = SIGN_SKIPPED,
};

static void add_fates(struct row *row, const struct rule_change *rule)
{
    static const unsigned styles[] = {[FATE_FIXED] = STYLE_GOOD,
                                      [FATE_STILL] = STYLE_BAD,
                                      [FATE_OTHER] = STYLE_BAD,
                                      [FATE_GONE] = STYLE_CHANGE | STYLE_BOLD,
                                      [FATE_NEW] = STYLE_BAD};
    for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
        struct buffer text = {0};
        fate_describe(&text, rule, fate);
        int64_t count = rule->has_fates ? rule->fates[fate].count : 0;
        styled_take(row_ordered_cell(row, (double)count), count ? styles[fate] : STYLE_DIM, &text);
    }
}

static void add_side(struct row *row, const struct rule_change *rule, size_t side)
{
    int64_t failed = side ? rule->failed_after : rule->failed_before;
    unsigned style = failed > 0 ? STYLE_PLAIN : rule->sides[side].failed ? STYLE_BAD : STYLE_DIM;
    struct buffer text = {0};
    rule_change_describe_side(&text, rule, side);
    styled_take(row_ordered_cell(row, (double)failed), style, &text);
}

static void describe(const void *context, size_t index, struct row *row)
{
    const struct comparison *comparison = context;
    if (index == comparison->n_rules - comparison->n_quiet) {
        row_sign(row, SIGN_SAME);
        styled_printf(row_spanning_cell(row), STYLE_DIM, "%s passed in both",
                      text_counted((int64_t)comparison->n_quiet, "rule").text);
        return;
    }
    const struct rule_change *rule = &comparison->rules[index];
    bool fails_anew = !rule->sides[0].exists && rule->sides[1].failed > 0;
    enum sign sign = fails_anew ? SIGN_FAILED : signs[rule->change];
    row_sign(row, sign);
    row_text(row, STYLE_BOLD, rule->id);
    row_text(row, sign_style(sign), change_words(rule));
    add_side(row, rule, 0);
    add_side(row, rule, 1);
    add_fates(row, rule);
}

struct table_source changes_source(const struct comparison *comparison)
{
    size_t quiet = comparison->n_quiet;
    return (struct table_source){COLUMNS(columns),
                                 .n_rows = comparison->n_rules - quiet + (quiet > 0), .n_frozen = 2,
                                 .context = comparison, .describe = describe};
}

void write_comparison(struct styled *out, const struct comparison *comparison)
{
    struct buffer words = {0};
    comparison_describe(&words, comparison, text_sign(SIGN_ARROW));
    styled_newline(out);
    styled_take(out, STYLE_PLAIN, &words);
}

void write_notes(struct styled *out, const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        styled_newline(out);
        styled_sign(out, SIGN_WARNED);
        styled_add(out, STYLE_PLAIN, " ");
        write_json(out, STYLE_PLAIN, json_array_get(notes, i));
    }
}

void add_notes(struct facts *facts, const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++)
        write_json(facts_add_signed(facts, SIGN_WARNED), STYLE_PLAIN, json_array_get(notes, i));
}
