/* The table of wordings, and dataframely's. */
#include "engine/dialects/report.h"

#include <stdlib.h>

static const struct {
    const char *library;
    report_wording *word;
} wordings[] = {{"pandera", report_pandera}};

enum section { SECTION_NONE, SECTION_MISSING, SECTION_DTYPE, SECTION_RULES };

/* dataframely stops at missing columns, and then at wrong types. Here they head the report. */
static enum section section_of(const struct rule_result *rule)
{
    const char *kind = dq_json_text(json_object_get(rule->definition, "rule"));
    if (rule->status != RULE_FAILED)
        return SECTION_NONE;
    if (!kind || !rule->column || rule->failed != COUNT_UNKNOWN)
        return SECTION_RULES;
    if (strcmp(kind, "missing") == 0)
        return SECTION_MISSING;
    return strcmp(kind, "dtype") == 0 && rule->observed ? SECTION_DTYPE : SECTION_RULES;
}

static void write_heading(struct buffer *out, const struct run *run, size_t count, const char *what)
{
    const char *name = dq_json_text(json_object_get(run->schema, "name"));
    name = name ? name : run->asset;
    buffer_printf(out, "%zu %s for schema '%s': ", count, what, name ? name : "");
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp((*(const struct rule_result *const *)a)->column,
                  (*(const struct rule_result *const *)b)->column);
}

static void write_missing(struct buffer *out, const struct run *run,
                          const struct rule_result **rules, size_t count)
{
    qsort((void *)rules, count, sizeof *rules, compare_columns);
    write_heading(out, run, count, "missing columns");
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s'%s'", i ? ", " : "", rules[i]->column);
}

/* dataframely names the expected type by its column class, in lower case and without parameters. */
static void write_class(struct buffer *out, const char *type)
{
    size_t size = !type ? 0 : strcmp(type, "Boolean") == 0 ? strlen("Bool") : strcspn(type, "(");
    for (size_t i = 0; i < size; i++)
        buffer_putc(out, type[i] >= 'A' && type[i] <= 'Z' ? type[i] - 'A' + 'a' : type[i]);
}

static void write_dtypes(struct buffer *out, const struct run *run,
                         const struct rule_result **rules, size_t count)
{
    write_heading(out, run, count, "columns with invalid dtype");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%s - '%s', got: ", i ? "\n" : "", rules[i]->column);
        dq_json_write_plain(out, rules[i]->observed);
        buffer_puts(out, ", expected: ");
        write_class(out, dq_json_text(json_object_get(rules[i]->definition, "type")));
    }
}

static void write_rule(struct buffer *out, const struct rule_result *rule)
{
    size_t skipped = rule->column ? DQ_MIN(strlen(rule->column) + 1, strlen(rule->id)) : 0;
    buffer_printf(out, "\n%s - '%s' failed", rule->column ? "  " : "", rule->id + skipped);
    if (rule->failed != COUNT_UNKNOWN) {
        buffer_printf(out, " for %s rows", format_count(rule->failed).text);
    } else if (rule->reason) {
        buffer_printf(out, ": %s", rule->reason);
    } else if (rule->expects) {
        buffer_printf(out, ": expected %s", rule->expects);
        if (rule->observed) {
            buffer_puts(out, ", observed ");
            dq_json_write_plain(out, rule->observed);
        }
    }
}

/* The frame's rules come first. A block is a run of consecutive failures of one column. */
static void write_rules(struct buffer *out, const struct run *run, const struct rule_result **rules,
                        size_t count)
{
    (void)run;
    size_t n_of_columns = 0;
    buffer_printf(out, "%zu rules failed validation:", count);
    for (size_t i = 0; i < count; i++) {
        if (rules[i]->column)
            rules[n_of_columns++] = rules[i];
        else
            write_rule(out, rules[i]);
    }
    for (size_t start = 0, end = 0; start < n_of_columns;) {
        while (end < n_of_columns && compare_columns(&rules[start], &rules[end]) == 0)
            end++;
        buffer_printf(out,
                      "\n * Column '%s' failed validation for %zu rules:", rules[start]->column,
                      end - start);
        while (start < end)
            write_rule(out, rules[start++]);
    }
}

static void report_dataframely(struct buffer *out, const struct run *run)
{
    static void (*const writers[])(struct buffer *, const struct run *, const struct rule_result **,
                                   size_t) = {[SECTION_MISSING] = write_missing,
                                              [SECTION_DTYPE] = write_dtypes,
                                              [SECTION_RULES] = write_rules};
    const struct rule_result **rules = (void *)calloc(run->n_rules, sizeof *rules);
    size_t start = out->size;
    out->failed |= !rules;
    for (enum section section = SECTION_MISSING; rules && section <= SECTION_RULES; section++) {
        size_t count = 0;
        for (size_t i = 0; i < run->n_rules; i++) {
            if (section_of(&run->rules[i]) == section)
                rules[count++] = &run->rules[i];
        }
        if (count == 0)
            continue;
        buffer_puts(out, out->size > start ? "\n" : "");
        writers[section](out, run, rules, count);
    }
    free((void *)rules);
}

dq_status report_compose(struct run *run, struct dq_error *err)
{
    const char *library = dq_json_text(json_object_get(run->schema, "library"));
    report_wording *word = report_dataframely;
    struct buffer text = {0};
    bool failed = false;
    for (size_t i = 0; i < run->n_rules; i++)
        failed |= run->rules[i].status == RULE_FAILED;
    run->report = NULL;
    if (!failed)
        return DQ_OK;
    for (size_t i = 0; library && i < DQ_COUNT(wordings); i++)
        word = strcmp(library, wordings[i].library) == 0 ? wordings[i].word : word;
    word(&text, run);
    return (run->report = arena_take_text(&run->arena, &text)) ? DQ_OK : dq_no_memory(err);
}
