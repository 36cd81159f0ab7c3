#include "engine/workflows/backtest/draft.h"

#include <stdlib.h>

#include "engine/dialects/dialects.h"
#include "engine/dialects/schema_text.h"
#include "engine/io/editor.h"
#include "engine/io/files.h"
#include "engine/workflows/infer/learn.h"

static dq_status take_text(struct arena *arena, struct buffer *text, struct bytes *out,
                           struct dq_error *err)
{
    size_t size = text->size;
    const char *data = arena_take_text(arena, text);
    if (!data)
        return dq_no_memory(err);
    *out = (struct bytes){data, size};
    return DQ_OK;
}

static dq_status take_document(struct arena *arena, const json_t *document, struct bytes *out,
                               struct dq_error *err)
{
    struct buffer text = {0};
    dq_json_write(&text, document, DQ_JSON_PRETTY);
    buffer_putc(&text, '\n');
    return take_text(arena, &text, out, err);
}

static dq_status open_file(struct arena *arena, const struct run *run, struct draft *out,
                           struct dq_error *err)
{
    struct buffer text = {0};
    out->path = run->schema_path;
    out->dialect = dq_json_text(dq_json_member(run->options, "dialect"));
    dq_status rc = path_refuse_stream(out->path, err);
    if (rc == DQ_OK)
        rc = file_read(out->path, SCHEMA_SIZE_LIMIT, &text, err);
    if (rc == DQ_OK)
        rc = take_text(arena, &text, &out->original, err);
    buffer_free(&text);
    if (rc == DQ_OK && !(arena_own_text(arena, &out->path) && arena_own_text(arena, &out->dialect)))
        return dq_no_memory(err);
    return rc;
}

static dq_status open_source(struct arena *arena, const struct run *run, struct draft *out,
                             struct dq_error *err)
{
    const char *origin = dq_json_text(dq_json_member(run->extra, "schema_origin"));
    dq_status rc = run->schema_path ? open_file(arena, run, out, err) : DQ_INVALID;
    if (rc == DQ_OK || rc == DQ_NO_MEMORY)
        return rc;
    out->path = NULL;
    out->dialect = "native";
    if (run->schema_path)
        out->why_not = arena_printf(arena, "The schema's file is out of reach (%s)", err->message);
    else if (origin)
        out->why_not = arena_printf(arena, "The schema lives in Python: %s", origin);
    else
        out->why_not = "The schema came from a program or a project, not from a file of its own";
    return out->why_not ? take_document(arena, run->schema, &out->original, err)
                        : dq_no_memory(err);
}

dq_status draft_open(struct history *history, struct arena *arena, const char *asset,
                     const char *rule, struct draft *out, struct dq_error *err)
{
    int64_t id = 0;
    struct run *run = NULL;
    *out = (struct draft){.asset = arena_strdup(arena, asset)};
    DQ_TRY(history_newest_schema_run(history, asset, &id, err));
    if (!id)
        return dq_fail(err, "No run of %s recorded a schema.", asset);
    DQ_TRY(history_load_run(history, id, HISTORY_SUMMARY, &run, err));
    dq_status rc = out->asset ? open_source(arena, run, out, err) : dq_no_memory(err);
    run_free(run);
    out->text = out->original;
    out->line = rule ? DQ_MAX(schema_text_find(out->text, rule), 1) : 1;
    return rc;
}

struct draft *draft_copy(struct arena *arena, const struct draft *from)
{
    struct draft *to = ARENA_NEW(arena, struct draft, 1);
    if (!to)
        return NULL;
    *to = *from;
    to->original.data = arena_copy(arena, from->original.data, from->original.size);
    to->text.data = arena_copy(arena, from->text.data, from->text.size);
    bool whole = to->original.data && to->text.data && arena_own_text(arena, &to->asset) &&
                 arena_own_text(arena, &to->path) && arena_own_text(arena, &to->why_not) &&
                 arena_own_text(arena, &to->dialect) && arena_own_text(arena, &to->expression) &&
                 arena_own_text(arena, &to->notes);
    return whole ? to : NULL;
}

static const char *name_of(const struct draft *draft)
{
    return draft->path ? draft->path : "schema.json";
}

dq_status draft_load(const struct draft *draft, struct schema **out, struct dq_error *err)
{
    return schema_parse(name_of(draft), draft->text, draft->dialect, out, err);
}

/* Counted in the text, from 1. */
static size_t first_changed_line(const struct draft *draft)
{
    size_t line = 1, shared = DQ_MIN(draft->text.size, draft->original.size);
    for (size_t at = 0; at < shared && draft->text.data[at] == draft->original.data[at]; at++)
        line += draft->text.data[at] == '\n';
    return line;
}

/* `*out` stays NULL unless the original is a native schema in JSON. */
static dq_status parse_native(struct arena *arena, const struct draft *draft, const json_t **out,
                              struct dq_error *err)
{
    json_t *document = NULL;
    dq_status rc = dq_json_parse(draft->original, &document, err);
    if (rc == DQ_OK && !arena_keep(arena, document))
        return dq_no_memory(err);
    *out = rc == DQ_OK && schema_is_native(document, draft->dialect) ? document : NULL;
    return rc == DQ_INVALID ? DQ_OK : rc;
}

static dq_status add_checks(struct arena *arena, struct draft *draft, const json_t *checks,
                            struct dq_error *err)
{
    struct buffer text = {0};
    if (!checks)
        return dq_no_memory(err);
    schema_text_add_checks(&text, draft->original, checks);
    DQ_TRY(take_text(arena, &text, &draft->text, err));
    const char *name = dq_json_text(dq_json_member(json_array_get(checks, 0), "name"));
    draft->line = DQ_MAX(name ? schema_text_find(draft->text, name) : 0, first_changed_line(draft));
    return DQ_OK;
}

static dq_status rehearse_check(struct history *history, struct arena *arena, const char *asset,
                                const json_t *check, struct dq_error *err)
{
    int64_t number = 0;
    json_t *document = NULL;
    struct schema *schema = NULL;
    DQ_TRY(asset_last_schema(history, arena, asset, &number, &document, err));
    DQ_TRY(schema_with_check(document, check, &schema, err));
    schema_free(schema);
    return DQ_OK;
}

dq_status draft_try(struct history *history, struct arena *arena, struct draft *draft,
                    const char *expression, struct dq_error *err)
{
    const json_t *native = NULL;
    json_t *check = arena_keep(arena, check_of_expression(expression));
    if (!check || !(draft->expression = arena_strdup(arena, expression)))
        return dq_no_memory(err);
    DQ_TRY(rehearse_check(history, arena, draft->asset, check, err));
    DQ_TRY(parse_native(arena, draft, &native, err));
    return native ? add_checks(arena, draft, arena_keep(arena, json_pack("[O]", check)), err)
                  : DQ_OK;
}

/* Those that `after`, a schema or a column, has beyond `before`, as checks of the frame. */
static void collect_added(json_t **checks, const json_t *before, const json_t *after,
                          json_t *column)
{
    const json_t *all = dq_json_member(after, "checks");
    for (size_t i = json_array_size(dq_json_member(before, "checks")); i < json_array_size(all);
         i++) {
        json_t *check = json_pack("{sO*}", "column", column);
        if (json_object_update(check, json_array_get(all, i)) != 0) {
            json_decref(check);
            check = NULL;
        }
        dq_json_collect(checks, check);
    }
}

dq_status draft_learn(struct history *history, struct arena *arena, struct draft *draft,
                      struct progress *progress, struct dq_error *err)
{
    struct learn_request request = {history, {.asset = draft->asset}, .progress = progress};
    struct learned learned;
    const json_t *native = NULL;
    struct buffer notes = {0};
    DQ_TRY(learn_schema(&request, arena, &learned, err));
    for (size_t i = 0; i < json_array_size(learned.notes); i++)
        buffer_printf(&notes, "%s%s", i ? "\n" : "",
                      dq_json_text(json_array_get(learned.notes, i)));
    if (!(draft->notes = arena_take_text(arena, &notes)))
        return dq_no_memory(err);
    if (learned.checks == 0)
        return dq_fail(err, "%s", dq_json_text(json_array_get(learned.notes, 0)));
    DQ_TRY(parse_native(arena, draft, &native, err));
    if (!native) {
        if (!(draft->why_not = arena_printf(arena, "%s is no native schema in JSON", draft->path)))
            return dq_no_memory(err);
        draft->path = NULL;
        draft->dialect = "native";
        return take_document(arena, learned.schema, &draft->text, err);
    }
    json_t *checks = json_array(), *columns = dq_json_member(learned.schema, "columns");
    collect_added(&checks, native, learned.schema, NULL);
    for (size_t i = 0; i < json_array_size(columns); i++)
        collect_added(&checks, json_array_get(dq_json_member(native, "columns"), i),
                      json_array_get(columns, i),
                      dq_json_member(json_array_get(columns, i), "name"));
    return add_checks(arena, draft, arena_keep(arena, checks), err);
}

dq_status draft_edit(struct arena *arena, struct draft *draft, struct dq_error *err)
{
    struct buffer text = {0};
    struct editing editing = {.name = path_name(name_of(draft)),
                              .text = draft->text,
                              .line = draft->line,
                              .limit = SCHEMA_SIZE_LIMIT};
    dq_status rc = editor_run(&editing, &text, err);
    if (rc == DQ_OK)
        rc = take_text(arena, &text, &draft->text, err);
    buffer_free(&text);
    if (rc == DQ_OK)
        draft->expression = NULL;
    return rc;
}

/* Appends NAME, if the message goes on with "KIND 'NAME': ". */
static void take_place(const char **message, const char *kind, struct buffer *out)
{
    size_t size = strlen(kind);
    const char *end = strncmp(*message, kind, size) == 0 ? strstr(*message + size, "': ") : NULL;
    if (end) {
        buffer_append(out, *message + size, (size_t)(end - *message) - size);
        *message = end + strlen("': ");
    }
}

const char *draft_strip_path(const struct draft *draft, const char *message)
{
    return message + strnlen(message, strlen(name_of(draft)) + strlen(": "));
}

size_t draft_find_mistake(const struct draft *draft, const char *message)
{
    const char *rest = draft_strip_path(draft, message);
    if (strncmp(rest, "line ", strlen("line ")) == 0)
        return DQ_MAX(strtoul(rest + strlen("line "), NULL, 10), 1);
    struct buffer rule = {0};
    take_place(&rest, "column '", &rule);
    buffer_puts(&rule, rule.size > 0 ? "|" : "");
    take_place(&rest, "check '", &rule);
    size_t line = schema_text_find(draft->text, buffer_text(&rule));
    buffer_free(&rule);
    /* The original mostly had no mistake, so none is above the first change. */
    return draft_is_changed(draft) ? DQ_MAX(line, first_changed_line(draft)) : DQ_MAX(line, 1);
}
