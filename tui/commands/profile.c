#include "tui/commands/profile.h"

#include "tui/commands/print.h"

dq_status command_profile(const struct invocation *call, profile_printer *print,
                          struct dq_error *err)
{
    struct request asked;
    DQ_TRY(option_request(call, &asked, err));
    asked.source.paths = call->arguments;
    asked.source.n_paths = call->n_arguments;
    asked.source.is_named_now = true;
    struct source_request request = {
        .location = asked.source, .threads = asked.threads, .progress = call->progress};
    struct profile profile;
    struct progress_bar *bar = progress_bar_start(call->progress);
    dq_status rc = profile_read(&request, asked.memory, &profile, err);
    progress_bar_stop(bar);
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(profile.source->notes); i++)
        print_note("note: %s", dq_json_text(json_array_get(profile.source->notes, i)));
    if (rc == DQ_OK)
        rc = print(call, &profile, err);
    profile_free(&profile);
    return rc;
}

static void list_column(struct listing *listing, const struct profiled_column *column)
{
    struct buffer type = {0};
    type_format(&type, &column->column->type);
    listing_cell(listing, TONE_STRONG, "%s", column->column->name);
    listing_cell(listing, TONE_PLAIN, "%s", printable(&type));
    listing->text.failed |= type.failed;
    buffer_free(&type);
    listing_count(listing, column->nulls);
    listing_count(listing, column->distinct);
    listing_json(listing, column->min);
    listing_json(listing, column->max);
}

static dq_status print_profile(const struct invocation *call, const struct profile *profile,
                               struct dq_error *err)
{
    static const char *const headings[] = {"COLUMN", "TYPE", ">NULLS", ">DISTINCT",
                                           "MIN",    "MAX",  NULL};
    if (format_is(call, "json"))
        return print_json(profile_to_json(profile), err);
    print_line(TONE_STRONG, "%s row%s", format_count(profile->rows).text,
               profile->rows == 1 ? "" : "s");
    struct listing listing = {.headings = headings};
    for (size_t i = 0; i < profile->n_columns; i++)
        list_column(&listing, &profile->columns[i]);
    return listing_print(&listing, err);
}

static dq_status run_profile(const struct invocation *call, enum exit_code *code,
                             struct dq_error *err)
{
    (void)code;
    return command_profile(call, print_profile, err);
}

const struct command profile_command = {
    .name = "profile",
    .usage = "DATA...",
    .summary = "Show each column's type, nulls, distinct values and range.",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .request_options = OPTIONS_READER | OPTIONS_RESOURCES,
    .run = run_profile,
};
