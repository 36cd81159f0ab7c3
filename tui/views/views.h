/* The screens, and what several of them show alike. */
#pragma once

#include "engine/workflows/column_series.h"
#include "model/schema/schema_diff.h"
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

extern const struct view_ops assets_view, runs_view, schemas_view, failing_view, partitions_view,
    trends_view, run_view, details_view, report_view, profile_view, rows_view, record_view,
    comparison_view, summary_view, keys_view, schema_view, schema_changes_view, metadata_view,
    help_view, notes_view, backtest_view, mistake_view, column_view, column_changes_view;

/* Bindings that mean the same wherever a screen lists them. */
#define KEY_OPEN(help, footer)                                                                     \
    {                                                                                              \
        {PRESS_ENTER}, act_open, help, footer                                                      \
    }
#define KEY_PANE(help, footer)                                                                     \
    {                                                                                              \
        {PRESS_TAB}, act_switch_pane, help, footer                                                 \
    }
#define KEY_REVALIDATE(help)                                                                       \
    {                                                                                              \
        {'v'}, act_start, help, "re-validate"                                                      \
    }
#define KEY_REVALIDATE_WITH                                                                        \
    {                                                                                              \
        {'V'}, act_start, "validate, asking for the source, partition and schema", NULL            \
    }
#define KEY_MARK                                                                                   \
    {                                                                                              \
        {' '}, act_mark, "mark, for v, w and c", "mark"                                            \
    }
#define KEY_COMPARE                                                                                \
    {                                                                                              \
        {'c'}, act_compare, "compare with the marked run, else the one before", "compare"          \
    }
#define KEY_SEARCH                                                                                 \
    {                                                                                              \
        {'/'}, act_search, "search", "search"                                                      \
    }
#define KEY_SCHEMA                                                                                 \
    {                                                                                              \
        {'s'}, act_schema, "the schema", "schema"                                                  \
    }
#define KEY_ATTEMPTS                                                                               \
    {                                                                                              \
        {'a'}, act_attempts, "every attempt", "attempts"                                           \
    }
#define KEY_TRENDS                                                                                 \
    {                                                                                              \
        {'t'}, act_trends, "trends of the asset's rules", "trends"                                 \
    }
#define KEY_WAIVE                                                                                  \
    {                                                                                              \
        {'w'}, act_start, "waive, with a reason", "waive"                                          \
    }
#define KEY_EXPORT                                                                                 \
    {                                                                                              \
        {'e'}, act_start, "export a report or the failing rows to a file", "export"                \
    }

#define KEY_EDIT                                                                                   \
    {                                                                                              \
        {'E'}, act_start, "edit the schema, and back-test the change", "edit"                      \
    }
#define KEY_TRY                                                                                    \
    {                                                                                              \
        {':'}, act_start, "try an expression on the asset's partitions", "try"                     \
    }

#define KEY_LEARN                                                                                  \
    {                                                                                              \
        {'I'}, act_start, "infer checks from the good partitions, and back-test them", "infer"     \
    }
#define KEY_COLUMN                                                                                 \
    {                                                                                              \
        {'C'}, act_column, "the column through time", "column"                                     \
    }
#define KEYS_THROUGH_TIME                                                                          \
    {                                                                                              \
        {PRESS_LEFT, PRESS_RIGHT}, act_step_in_time, "one partition earlier, or later", NULL       \
    }

/* --- navigation.c */

void act_compare(struct browser *browser);
void act_attempts(struct browser *browser);
void act_trends(struct browser *browser);
void act_schema(struct browser *browser);
void act_column(struct browser *browser);
void act_step_in_time(struct browser *browser); /* in a table that has the latest first */

/* Opens a screen of this text, and frees it. */
void show_text(struct browser *browser, struct styled *text);

/* Opens `view` on the run under the cursor. */
void open_run_view(struct browser *browser, const struct view_ops *view);

/* --- parts.c */

enum sign mark_sign(enum mark mark);
uint64_t text_identity(const char *text, uint64_t seed); /* `text` may be NULL */
uint64_t incident_identity(const struct incident *incident);

/* An incident's newest run at its rule; nothing to open for a gap. */
struct subject incident_subject(const struct incident *incident);

/* The comparison, or the run where there is nothing to compare it with. */
struct subject subject_of_attempt(const struct attempt *attempt);

void write_cause(struct styled *out, unsigned style, const json_t *cause);
/* All but its title. An `ongoing` one is on the asset's latest partition. */
void write_incident(struct styled *out, const struct incident *incident, bool ongoing);
void write_time(struct styled *out, unsigned style, int64_t seconds);     /* "2026-12-01 04:02" */
void write_json(struct styled *out, unsigned style, const json_t *value); /* NULL: nothing */
void write_type(struct styled *out, unsigned style, const char *type);    /* "Decimal(10, 2)" */
void write_run_status(const struct view *view, struct styled *out);

/* A long fraction is rounded to six digits; anything else is as write_json has it. */
void write_observed(struct styled *out, unsigned style, const json_t *value);

/* Null, empty text, padded text and the word "null" all look different. */
void write_value(struct styled *out, unsigned style, const json_t *value);
void write_value_within(struct styled *out, unsigned style, const json_t *value, size_t width);

/* A failure that was silenced by changing its rule, before the pass that followed. */
const struct verdict *telling_verdict(const struct partition_state *partition, const char *rule);

/* Sparklines, a column for each partition: of its rows, or how the rule failed or what it saw. */
void write_rows_trend(struct styled *out, struct partition_list partitions);
void write_rule_trend(struct styled *out, struct partition_list partitions, const char *rule);

/* Loads the subject's run into the page, and names its asset and partition in the subject. */
DQ_CHECKED dq_status page_load_run(struct page *page, struct history *history,
                                   enum history_depth depth, struct dq_error *err);

/* --- time_axis.c */

enum { LEAST_LABEL = 16, MOST_LABEL = 32 };

struct time_axis {
    struct partition_list shown;
    size_t first; /* of all partitions */
    size_t label_width, cell_width, width;
};

/* `partitions` is not empty, and `width` leaves room for a cell beside the labels. */
struct time_axis time_axis_around(struct partition_list partitions, size_t cursor,
                                  size_t label_width, size_t width, size_t least_cell);
size_t time_axis_label_width(size_t longest, size_t width);
void time_axis_start_line(struct styled *out, const struct time_axis *axis, unsigned style,
                          const char *label);
void time_axis_write(struct styled *out, const struct time_axis *axis);

/* The shade for the share of rows that fail. */
const char *heat_of(int64_t failed, int64_t tested);

/* --- backtest.c and backtest_map.c */

const struct backtest *view_backtest(const struct view *view); /* NULL on any other screen */
void backtest_map_write(const struct backtest *backtest, const struct tried_rule *first,
                        struct area room, struct styled *out);

/* --- column_chart.c and histograms.c */

/* `cursor` is a place in the series. */
void column_chart_write(const struct column_series *series, struct gauge gauge, size_t cursor,
                        struct area room, struct styled *out);

/* The sides are as for histograms_make. */
void histograms_write(const struct column_at *then, size_t n_then, struct column_at now,
                      const char *const names[HISTOGRAMS], struct area room, struct styled *out);
void write_common_value(struct styled *out, unsigned style, struct bytes text, size_t width);

/* The histograms of a column, which may be NULL, before and after. */
bool comparison_can_draw(const struct comparison *comparison, const char *name);
void comparison_draw(const struct comparison *comparison, const char *name, struct area room,
                     struct styled *out);

/* --- heat_map.c */

struct heat_map {
    struct partition_list partitions;
    const char **rules; /* those that fail anywhere, the latest first */
    size_t n_rules;
    bool is_late; /* its asset */
};

DQ_CHECKED dq_status heat_map_choose_rules(struct heat_map *map, struct arena *arena,
                                           struct dq_error *err);
void heat_map_write(const struct heat_map *map, size_t cursor, struct area room,
                    struct styled *out);

/* --- sample.c: a rule's failing rows as a table, the key and the rule's columns first. */

struct sample_table {
    const struct run *run;
    const struct rule_result *rule;
    const json_t *rows;
    size_t *order; /* of the run's columns; after them comes the place in the source */
    size_t n_shown, n_key;
    int *scales;            /* of Decimal columns, by position */
    struct column *columns; /* before the first is one for rows that name their partition */
};

/* At most `limit` of the run's columns. NULL if memory runs out. */
const struct sample_table *sample_new(struct arena *arena, const struct run *run,
                                      const struct rule_result *rule, size_t limit);
struct table_source sample_source(const struct sample_table *sample);
void write_sample_value(struct styled *out, const struct sample_table *sample, size_t row,
                        size_t position);
const json_t *sample_value(const struct sample_table *sample, size_t row, size_t position);
unsigned sample_style(const struct sample_table *sample, size_t position);
void write_sample_place(struct styled *out, const struct sample_table *sample, size_t index);
void write_sample_size(struct styled *out, const struct rule_result *rule); /* "100 of 552 rows" */

/* What the failing rows share, and their commonest values. */
void write_findings(struct styled *out, const struct rule_result *rule);

/* --- changes.c: the table of a comparison or a summary. */

enum { BEFORE_COLUMN = 3, FIRST_FATE_COLUMN = 5 };

extern const char fate_legend[];

struct table_source changes_source(const struct comparison *comparison);
void write_comparison(struct styled *out, const struct comparison *comparison);
void write_notes(struct styled *out, const json_t *notes);
void add_notes(struct facts *facts, const json_t *notes);

/* --- fate_keys.c */

/* Of the subject's rule and fate; NULL if keys were not followed. */
const struct fate_count *find_fate(const struct comparison *comparison,
                                   const struct subject *subject);
const char *key_column_name(const struct run *run, size_t position);
json_t *key_values(const char *key); /* an array, owned by the caller; NULL if it cannot be read */

/* --- schema_changes.c */

DQ_CHECKED dq_status load_schema(struct history *history, int64_t number, struct schema **out,
                                 struct dq_error *err);

enum sign schema_change_sign(const struct schema_change *change);
void write_schema_change(struct styled *out, const struct schema_change *change);

/* Adds the differences between two schemas, a line each. */
DQ_CHECKED dq_status add_schema_changes(struct facts *facts, struct history *history,
                                        int64_t before, int64_t after, struct dq_error *err);

/* The asset's version before `version`, which is one of `versions`; NULL for its first. */
const struct schema_version *version_before(const struct schema_version_list *versions,
                                            const struct schema_version *version);

/* `before` is 0 if there is no earlier version. */
void show_schema_changes(struct browser *browser, const char *asset, int64_t before, int64_t after);
void show_schema_metadata(struct browser *browser, const struct schema_version *version);
