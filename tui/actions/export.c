/* The key e: an asset, an incident, a run or a list of keys, as a file. The name picks the format.
 */
#include "model/export/export.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

#include "engine/workflows/report/export.h"
#include "engine/workflows/report/gather.h"
#include "tui/actions/actions.h"
#include "tui/browser/keymap.h"
#include "tui/browser/state.h"

struct exporting {
    struct subject subject;
    const char *path;
    struct history *history;
    struct compared_runs runs; /* `before` only for a comparison */
    struct export_file file;
    struct buffer contents; /* what the file holds, in words */
};

/* Whether it is an incident or an asset, whose `run` is only one of many. */
static bool spans_runs(const struct subject *subject)
{
    if (subject->run_before)
        return false;
    return subject->incident || (subject->asset && !subject->has_partition);
}

static dq_status load_runs(struct exporting *out, struct dq_error *err)
{
    const struct subject *subject = &out->subject;
    if (subject->run_before)
        return history_compare(out->history, subject->run_before, subject->run, &out->runs, err);
    return history_load_run(out->history, subject->run, HISTORY_EVIDENCE, &out->runs.after, err);
}

static dq_status load_report(struct job *job, struct report *report, struct dq_error *err)
{
    struct exporting *out = job->data;
    struct report_request request = {.asset = out->subject.asset, .focus = out->subject.incident};
    DQ_TRY(report_gather(out->history, &job->arena, &request, &job->progress, report, err));
    buffer_printf(&out->contents, "the report of %s (",
                  request.focus ? incident_title(request.focus) : request.asset);
    size_t start = out->contents.size;
    report_describe_verdict(&out->contents, report);
    if (!out->contents.failed)
        out->contents.data[start] = (char)tolower((unsigned char)out->contents.data[start]);
    buffer_putc(&out->contents, ')');
    return DQ_OK;
}

static dq_status write_keys(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    DQ_TRY(load_runs(out, err));
    const struct fate_count *fate = find_fate(&out->runs.comparison, &out->subject);
    const json_t *key = out->runs.after->key;
    if (!fate)
        return dq_fail(err, "There are no keys to export.");
    for (size_t i = 0; i < json_array_size(key); i++)
        export_csv_column(&out->file.text, key_column_name(out->runs.after, i));
    export_csv_end_header(&out->file.text);
    for (size_t i = 0; i < fate->keys.count; i++) {
        json_t *row = json_pack("{so}", "values", key_values(fate->keys.keys[i]));
        if (!row)
            return dq_no_memory(err);
        export_csv_row(&out->file.text, row);
        json_decref(row);
        DQ_TRY(export_file_spill(&out->file, err));
    }
    buffer_puts(&out->contents, text_counted((int64_t)fate->keys.count, "key").text);
    if (fate->open_ended)
        buffer_puts(&out->contents, " (there may be more than were recorded)");
    return DQ_OK;
}

static dq_status write_csv(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct subject *at = &out->subject;
    if (at->view == &keys_view)
        return write_keys(job, err);
    struct rows_request request = {.run = at->run, .rule = at->rule};
    if (spans_runs(at))
        request = (struct rows_request){.incident = at->incident, .asset = at->asset};
    return export_failing_rows(out->history, &request, &job->progress, &out->file, &out->contents,
                               err);
}

static dq_status write_report(struct job *job, const struct markup *markup, struct dq_error *err)
{
    struct exporting *out = job->data;
    if (spans_runs(&out->subject)) {
        struct report report;
        DQ_TRY(load_report(job, &report, err));
        export_report(&out->file.text, markup, &report);
        return DQ_OK;
    }
    struct incident_list incidents;
    DQ_TRY(load_runs(out, err));
    DQ_TRY(history_incidents(out->history, &job->arena,
                             &(struct incident_filter){.asset = out->runs.after->asset}, &incidents,
                             err));
    export_run(&out->file.text, markup, out->runs.after, incidents);
    buffer_printf(&out->contents, "the report of run %" PRId64, out->subject.run);
    return DQ_OK;
}

static dq_status write_markdown(struct job *job, struct dq_error *err)
{
    return write_report(job, &markdown_markup, err);
}

static dq_status write_html(struct job *job, struct dq_error *err)
{
    return write_report(job, &html_markup, err);
}

static dq_status write_junit(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    if (spans_runs(&out->subject))
        return dq_fail(err, "JUnit XML is of one run: open one, and export it there.");
    DQ_TRY(load_runs(out, err));
    export_junit(&out->file.text, out->runs.after);
    buffer_printf(&out->contents, "run %" PRId64 " as JUnit XML", out->subject.run);
    return DQ_OK;
}

static dq_status write_json_file(struct job *job, struct dq_error *err)
{
    struct exporting *out = job->data;
    const struct compared_runs *runs = &out->runs;
    json_t *json = NULL;
    if (spans_runs(&out->subject)) {
        struct report report;
        DQ_TRY(load_report(job, &report, err));
        json = report_to_json(&report);
    } else {
        DQ_TRY(load_runs(out, err));
        json = runs->before ? comparison_to_json(&runs->comparison)
                            : run_to_json(runs->after, RUN_WHOLE);
        buffer_puts(&out->contents, runs->before ? "the comparison" : "the run");
    }
    if (!arena_keep(&job->arena, json))
        return dq_no_memory(err);
    dq_json_write(&out->file.text, json, DQ_JSON_PRETTY);
    buffer_putc(&out->file.text, '\n');
    return DQ_OK;
}

static const struct format {
    const char *extension;
    dq_status (*write)(struct job *job, struct dq_error *err);
} formats[] = {
    {".md", write_markdown},    {".html", write_html}, {".csv", write_csv},
    {".json", write_json_file}, {".xml", write_junit},
};

static const struct format *format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < DQ_COUNT(formats); i++) {
        if (strcasecmp(dot, formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

static dq_status write_file(struct job *job, struct history *history, struct dq_error *err)
{
    struct exporting *out = job->data;
    out->history = history;
    DQ_TRY(export_file_open(&out->file, history, &job->arena, out->path, err));
    DQ_TRY(format_of(out->path)->write(job, err));
    DQ_TRY(buffer_status(&out->contents, err));
    DQ_TRY(progress_check(&job->progress, err));
    return export_file_commit(&out->file, err);
}

static void tell(struct job *job, struct browser *browser)
{
    struct exporting *out = job->data;
    if (browser_end_task(browser, job))
        browser_say(browser, STYLE_GOOD, "Wrote %s to %s", buffer_text(&out->contents),
                    out->file.path);
}

static void release(struct job *job)
{
    struct exporting *out = job->data;
    export_file_close(&out->file);
    compared_runs_free(&out->runs);
    buffer_free(&out->contents);
}

static void write_export(struct browser *browser, const struct dialog *dialog)
{
    static const struct job_ops ops = {sizeof(struct exporting), JOB_READS, write_file, tell,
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
        browser_say(browser, STYLE_BAD, "The name must end in .md, .html, .csv, .json or .xml.");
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

/* Suggests a name, and returns what the endings mean there. */
static const char *suggest(const struct view *view, const struct subject *at, struct buffer *name)
{
    add_to_name(name, at->asset);
    if (spans_runs(at)) {
        add_to_name(name, at->incident ? incident_title(at->incident) : NULL);
        add_to_name(name, at->incident ? at->incident->first : NULL);
        buffer_puts(name, at->incident ? "incident.md" : "report.md");
        return at->incident
                   ? "The whole incident: .md, .html or .json for a report, .csv for its rows."
                   : "The asset: .md, .html or .json for a report, .csv for its failing rows.";
    }
    bool keys = view->ops == &keys_view;
    bool rows = view->ops == &rows_view || (view->ops == &run_view && view->pane_focused);
    add_to_name(name, at->partition);
    add_to_name(name, keys ? fate_name(at->fate) : rows ? at->rule : NULL);
    buffer_printf(name, "run%" PRId64 "%s", at->run, keys || rows ? ".csv" : ".md");
    return keys ? "End it in .md or .html (a report), .csv (the keys), .json or .xml (JUnit)."
                : "End it in .md or .html (a report), .csv (failing rows), .json or .xml (JUnit).";
}

void start_export(struct browser *browser)
{
    struct subject at = view_current_subject(browser->view);
    if (!at.run && !spans_runs(&at)) {
        browser_say(browser, STYLE_BOLD, "There is no run under the cursor.");
        return;
    }
    at.view = browser->view->ops;
    struct buffer name = {0};
    const char *endings = suggest(browser->view, &at, &name);
    struct dialog form = {.questions = {{"Export to: ", buffer_text(&name), .is_path = true}},
                          .subjects = &at,
                          .n_subjects = 1,
                          .accepted = check_path};
    styled_add(&form.heading, STYLE_DIM, endings);
    dialog_start(browser, &form);
    browser->failed |= name.failed;
    buffer_free(&name);
}
