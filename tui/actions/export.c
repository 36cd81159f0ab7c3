/* The key e: a run, its failing rows or a list of keys, as a file. The name picks the format. */
#include "model/export/export.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "engine/io/aside.h"
#include "engine/io/files.h"
#include "engine/run/quarantine.h"
#include "engine/run/replay.h"
#include "tui/actions/actions.h"
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

enum { FLUSH_SIZE = 1 << 20 };

struct exporting {
    struct subject subject;
    const char *path;
    struct history *history;
    struct compared_runs runs; /* `before` only for keys */
    struct staged_file file;
    struct buffer text;     /* not yet written */
    struct buffer contents; /* what the file holds, in words */
    int64_t rows;
};

static dq_status flush(struct exporting *out, struct dq_error *err)
{
    DQ_TRY(buffer_status(&out->text, err));
    DQ_TRY(file_write_all(out->file.fd, out->path, out->text.data, out->text.size, err));
    out->text.size = 0;
    return DQ_OK;
}

static dq_status write_row(void *context, const json_t *row, struct dq_error *err)
{
    struct exporting *out = context;
    export_csv_row(&out->text, row);
    out->rows++;
    return out->text.size > FLUSH_SIZE ? flush(out, err) : DQ_OK;
}

static const struct rule_result *rule_to_export(const struct exporting *out)
{
    const struct run *run = out->runs.after;
    if (out->subject.rule)
        return run_find_rule(run, out->subject.rule);
    for (size_t i = 0; i < run->n_rules; i++) {
        if (run->rules[i].failed > 0)
            return &run->rules[i];
    }
    return NULL;
}

/* All of them from an unchanged source or a quarantined copy, else the recorded sample. */
static dq_status write_rows(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct run *run = out->runs.after;
    const struct rule_result *rule = rule_to_export(out);
    if (!rule || rule->failed <= 0)
        return dq_fail(err, "There are no failing rows to export.");
    const json_t *sample = rule->evidence ? rule->evidence->rows : NULL;
    enum source_state source = SOURCE_NONE;
    bool is_cut = (int64_t)json_array_size(sample) < rule->failed;
    if (is_cut)
        DQ_TRY(source_check(&run->source, &job->progress, &source, err));
    export_csv_header(&out->text, run);
    bool reads_all = source == SOURCE_UNCHANGED || (is_cut && quarantine_path(run));
    if (reads_all)
        DQ_TRY(replay_failing_rows(run, rule->id, history_path(out->history), &job->progress,
                                   write_row, out, err));
    for (size_t i = 0; !reads_all && i < json_array_size(sample); i++)
        DQ_TRY(write_row(out, json_array_get(sample, i), err));
    buffer_printf(&out->contents, "%s of the %s failing %s", text_count(out->rows).text,
                  text_counted(rule->failed, "row").text, rule->id);
    if (out->rows < rule->failed)
        buffer_printf(&out->contents, " (the recorded sample: the source %s)",
                      source != SOURCE_CHANGED ? "is out of reach"
                      : run->source.hash       ? "has changed"
                                               : "may have changed");
    return DQ_OK;
}

static dq_status write_keys(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct fate_count *fate = find_fate(&out->runs.comparison, &out->subject);
    const json_t *key = out->runs.after->key;
    if (!fate)
        return dq_fail(err, "There are no keys to export.");
    struct run heading = {.n_columns = json_array_size(key)};
    heading.columns = ARENA_NEW(&job->arena, struct column_profile, heading.n_columns);
    if (!heading.columns)
        return dq_no_memory(err);
    for (size_t i = 0; i < heading.n_columns; i++)
        heading.columns[i].name = key_column_name(out->runs.after, i);
    export_csv_header(&out->text, &heading);
    for (size_t i = 0; i < fate->keys.count; i++) {
        json_t *row = json_pack("{so}", "values", key_values(fate->keys.keys[i]));
        dq_status rc = row ? write_row(out, row, err) : dq_no_memory(err);
        json_decref(row);
        DQ_TRY(rc);
    }
    buffer_puts(&out->contents, text_counted(out->rows, "key").text);
    if (fate->open_ended)
        buffer_puts(&out->contents, " (there may be more than were recorded)");
    return DQ_OK;
}

static dq_status write_csv(struct job *job, struct dq_error *err)
{
    const struct exporting *out = job->data;
    return out->subject.view == &keys_view ? write_keys(job, err) : write_rows(job, err);
}

static dq_status write_markdown(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct run *run = out->runs.after;
    struct incident_list incidents;
    DQ_TRY(history_incidents(out->history, &job->arena,
                             &(struct incident_filter){.asset = run->asset}, &incidents, err));
    export_run(&out->text, &markdown_markup, run, incidents);
    buffer_printf(&out->contents, "the report of run %" PRId64, out->subject.run);
    return buffer_status(&out->text, err);
}

static dq_status write_junit(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    export_junit(&out->text, out->runs.after);
    buffer_printf(&out->contents, "run %" PRId64 " as JUnit XML", out->subject.run);
    return buffer_status(&out->text, err);
}

static dq_status write_document(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct compared_runs *runs = &out->runs;
    json_t *json = arena_keep(&job->arena, runs->before ? comparison_to_json(&runs->comparison)
                                                        : run_to_json(runs->after, RUN_WHOLE));
    dq_json_write(&out->text, json, DQ_JSON_PRETTY);
    buffer_putc(&out->text, '\n');
    buffer_puts(&out->contents, runs->before ? "the comparison" : "the run");
    return json ? DQ_OK : dq_no_memory(err);
}

static const struct format {
    const char *extension;
    dq_status (*write)(struct job *job, struct dq_error *err);
} formats[] = {
    {".md", write_markdown}, {".csv", write_csv}, {".json", write_document}, {".xml", write_junit}};

static const struct format *format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < DQ_COUNT(formats); i++) {
        if (strcasecmp(dot, formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

static dq_status refuse_own_input(const struct exporting *out, struct dq_error *err)
{
    const struct run *run = out->runs.after;
    const char *what =
        paths_name_one_file(out->path, history_path(out->history)) ? "history" : NULL;
    if (run->schema_path && paths_name_one_file(out->path, run->schema_path))
        what = "schema";
    for (size_t i = 0; i < json_array_size(run->source.paths); i++) {
        const char *data = dq_json_text(json_array_get(run->source.paths, i));
        if (data && paths_name_one_file(out->path, data))
            what = "data";
    }
    return what ? dq_fail(err, "The export would overwrite the %s, %s", what, out->path) : DQ_OK;
}

static dq_status write_file(struct job *job, struct history *history, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct subject *subject = &out->subject;
    out->history = history;
    if (subject->run_before)
        DQ_TRY(history_compare(history, subject->run_before, subject->run, &out->runs, err));
    else
        DQ_TRY(history_load_run(history, subject->run, HISTORY_EVIDENCE, &out->runs.after, err));
    DQ_TRY(refuse_own_input(out, err));
    DQ_TRY(staged_file_open(&out->file, out->path, (struct audience){0}, err));
    DQ_TRY(format_of(out->path)->write(job, err));
    DQ_TRY(flush(out, err));
    DQ_TRY(buffer_status(&out->contents, err));
    DQ_TRY(progress_check(&job->progress, err));
    DQ_TRY(path_absolute(&job->arena, NULL, out->path, &out->path, err));
    return staged_file_commit(&out->file, err);
}

static void report(struct job *job, struct browser *browser)
{
    struct exporting *out = job->data;
    if (browser_end_task(browser, job))
        browser_say(browser, STYLE_GOOD, "Wrote %s to %s", buffer_text(&out->contents), out->path);
}

static void release(struct job *job)
{
    struct exporting *out = job->data;
    if (out->file.path)
        staged_file_close(&out->file);
    compared_runs_free(&out->runs);
    buffer_free(&out->text);
    buffer_free(&out->contents);
}

static void write_export(struct browser *browser, const struct dialog *dialog)
{
    static const struct job_ops ops = {sizeof(struct exporting), JOB_READS, write_file, report,
                                       release};
    struct job *job = browser_new_task(browser, &ops);
    if (!job)
        return;
    struct exporting *out = job->data;
    out->path = arena_strdup(&job->arena, dialog->questions[0].answer);
    browser_start_task(browser, job, "Exporting",
                       out->path && subject_copy(&job->arena, dialog->subjects, &out->subject));
}

static void replace_if_confirmed(struct browser *browser, const struct dialog *dialog)
{
    if (tolower((unsigned char)dialog->questions[1].answer[0]) == 'y')
        write_export(browser, dialog);
    else
        browser_say(browser, STYLE_BOLD, "Nothing was written.");
}

static void check_path(struct browser *browser, const struct dialog *dialog)
{
    const char *path = dialog->questions[0].answer;
    if (!format_of(path)) {
        browser_say(browser, STYLE_BAD, "The name must end in .md, .csv, .json or .xml.");
    } else if (access(path, F_OK) != 0) {
        write_export(browser, dialog);
    } else {
        struct dialog form = {.questions = {dialog->questions[0], {.label = "Replace it? (y/N) "}},
                              .step = 1,
                              .subjects = dialog->subjects,
                              .n_subjects = 1,
                              .accepted = replace_if_confirmed};
        styled_printf(&form.heading, STYLE_BOLD, "%s exists.", path);
        dialog_start(browser, &form);
    }
}

/* Part of a name, which users' text cannot lead out of the folder. */
static void add_to_name(struct buffer *name, const char *part)
{
    for (; part && *part; part++)
        buffer_putc(name, isalnum((unsigned char)*part) || *part == '_' ? *part : '-');
    buffer_puts(name, part ? "-" : "");
}

void start_export(struct browser *browser)
{
    const struct view *view = browser->view;
    struct subject at = view_current_subject(browser->view);
    if (!at.run) {
        browser_say(browser, STYLE_BOLD, "There is no run under the cursor.");
        return;
    }
    at.view = view->ops;
    bool keys = view->ops == &keys_view;
    bool rows = view->ops == &rows_view || (view->ops == &run_view && view->pane_focused);
    struct buffer name = {0};
    add_to_name(&name, at.asset);
    add_to_name(&name, at.partition);
    add_to_name(&name, keys ? fate_name(at.fate) : rows ? at.rule : NULL);
    buffer_printf(&name, "run%" PRId64 "%s", at.run, keys || rows ? ".csv" : ".md");
    struct dialog form = {.questions = {{"Export to: ", buffer_text(&name), .is_path = true}},
                          .subjects = &at,
                          .n_subjects = 1,
                          .accepted = check_path};
    styled_printf(&form.heading, STYLE_DIM,
                  "End it in .md for a report, .csv for the %s, .json, or .xml for JUnit.",
                  keys ? "keys" : "failing rows");
    dialog_start(browser, &form);
    browser->failed |= name.failed;
    buffer_free(&name);
}
