#include "engine/workflows/privacy.h"

#include "db/reporting.h"
#include "engine/expr/regex.h"
#include "model/base/encodings.h"
#include "model/base/members.h"

struct inquiry {
    struct arena *arena;
    struct schema_version_list versions;
    json_t *documents; /* of the versions */
    json_t *marked;    /* the names and patterns that any of them marks */
    json_t *seen;      /* as history_columns gives them */
    struct privacy *out;
    struct dq_error *err;
};

static dq_status add(json_t *set, const char *key, struct dq_error *err)
{
    return key && json_object_set_new_nocheck(set, key, json_true()) == 0 ? DQ_OK
                                                                          : dq_no_memory(err);
}

static bool is_in(const json_t *set, const char *key)
{
    return key && json_object_get(set, key);
}

/* Whether `name` stands in `text`, and not just within a longer word. */
static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strcasestr(at, name)); at++) {
        unsigned char before = at > text ? at[-1] : ' ', after = at[strlen(name)];
        if (!isalnum(before) && before != '_' && !isalnum(after) && after != '_')
            return true;
    }
    return false;
}

static bool mentions_any(const char *text, json_t *names)
{
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (names, name, unused) {
        if (mentions(text, name))
            return true;
    }
    return false;
}

typedef dq_status column_visitor(struct inquiry *inquiry, const json_t *column);

static const json_t *columns_of(const struct inquiry *inquiry, size_t version)
{
    return dq_json_member(json_array_get(inquiry->documents, version), "columns");
}

static dq_status visit_columns(struct inquiry *inquiry, column_visitor *visit)
{
    for (size_t i = 0; i < inquiry->versions.count; i++) {
        for (size_t j = 0; j < json_array_size(columns_of(inquiry, i)); j++)
            DQ_TRY(visit(inquiry, json_array_get(columns_of(inquiry, i), j)));
    }
    return DQ_OK;
}

/* What a sensitive entry of a schema stands for; NULL for any other entry. */
static const char *mark_of(const json_t *column)
{
    const char *pattern = member_text(column, "pattern");
    return !member_flag(column, "sensitive", false) ? NULL
           : pattern                                ? pattern
                                                    : member_text(column, "name");
}

static dq_status note_mark(struct inquiry *inquiry, const json_t *column)
{
    return mark_of(column) ? add(inquiry->marked, mark_of(column), inquiry->err) : DQ_OK;
}

static dq_status hide_matches(struct inquiry *inquiry, const struct regex *regex)
{
    struct regex_matcher *matcher = regex_matcher_new();
    dq_status status = matcher ? DQ_OK : dq_no_memory(inquiry->err);
    const char *name = NULL;
    json_t *unused = NULL;
    json_object_foreach (inquiry->seen, name, unused) {
        struct bytes text = bytes_of(name);
        uint8_t matches = 1;
        if (status == DQ_OK && utf8_valid_prefix(text) == text.size)
            status = regex_test(regex, matcher, &text, NULL, 1, &matches, inquiry->err);
        if (status == DQ_OK && matches)
            status = add(inquiry->out->columns, name, inquiry->err);
    }
    regex_matcher_free(matcher);
    return status;
}

static dq_status hide_marked(struct inquiry *inquiry, const json_t *column)
{
    struct regex *regex = NULL;
    if (!mark_of(column))
        return DQ_OK;
    if (!member_text(column, "pattern"))
        return add(inquiry->out->columns, mark_of(column), inquiry->err);
    DQ_TRY(regex_compile(bytes_of(mark_of(column)), REGEX_PYTHON, REGEX_ANYWHERE, &regex,
                         inquiry->err));
    dq_status status = hide_matches(inquiry, regex);
    regex_free(regex);
    return status;
}

static dq_status hide_parsed(struct inquiry *inquiry, const json_t *column)
{
    const char *parse = member_text(column, "parse"), *name = member_text(column, "name");
    return parse && name && mentions_any(parse, inquiry->out->columns)
               ? add(inquiry->out->columns, name, inquiry->err)
               : DQ_OK;
}

static dq_status find_careful(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->versions.count; i++) {
        json_t *own = arena_keep(inquiry->arena, json_object());
        for (size_t j = 0; j < json_array_size(columns_of(inquiry, i)); j++) {
            const char *mark = mark_of(json_array_get(columns_of(inquiry, i), j));
            if (mark)
                DQ_TRY(add(own, mark, inquiry->err));
        }
        if (json_object_size(own) == json_object_size(inquiry->marked))
            DQ_TRY(add(inquiry->out->careful, format_count(inquiry->versions.items[i].schema).text,
                       inquiry->err));
    }
    return DQ_OK;
}

/* The runs know where a mark spread to, and the schemas know of columns that no later run had. */
static dq_status find_hidden(struct inquiry *inquiry, struct history *history)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (inquiry->seen, name, value) {
        if (json_is_true(value))
            DQ_TRY(add(inquiry->out->columns, name, inquiry->err));
    }
    DQ_TRY(visit_columns(inquiry, hide_marked));
    DQ_TRY(visit_columns(inquiry, hide_parsed));
    json_object_foreach (inquiry->out->columns, name, value) {
        DQ_TRY(history_rules_reading(history, name, inquiry->out->rules, inquiry->err));
    }
    return find_careful(inquiry);
}

dq_status privacy_load(struct history *history, struct arena *arena, const char *asset,
                       struct privacy *out, struct dq_error *err)
{
    struct inquiry inquiry = {.arena = arena,
                              .documents = arena_keep(arena, json_array()),
                              .marked = arena_keep(arena, json_object()),
                              .out = out,
                              .err = err};
    *out = (struct privacy){0};
    DQ_TRY(history_schema_versions(history, arena, asset, &inquiry.versions, err));
    for (size_t i = 0; i < inquiry.versions.count; i++) {
        json_t *document = NULL;
        DQ_TRY(history_schema(history, arena, inquiry.versions.items[i].schema, &document, err));
        DQ_TRY(dq_json_push(inquiry.documents, json_incref(document), err));
    }
    DQ_TRY(visit_columns(&inquiry, note_mark));
    if (json_object_size(inquiry.marked) == 0)
        return DQ_OK;
    *out = (struct privacy){arena_keep(arena, json_object()), arena_keep(arena, json_object()),
                            arena_keep(arena, json_object())};
    DQ_TRY(history_columns(history, arena, asset, &inquiry.seen, err));
    return find_hidden(&inquiry, history);
}

dq_status privacy_add_run(struct privacy *privacy, struct arena *arena, const struct run *run,
                          struct dq_error *err)
{
    for (size_t i = 0; run && i < run->n_columns; i++) {
        if (!run->columns[i].sensitive)
            continue;
        if (!privacy->columns)
            privacy->columns = arena_keep(arena, json_object());
        DQ_TRY(add(privacy->columns, run->columns[i].name, err));
    }
    return DQ_OK;
}

bool privacy_hides(const struct privacy *privacy, const char *column)
{
    return is_in(privacy->columns, column);
}

json_t *privacy_value(const struct privacy *privacy, const char *column, json_t *value)
{
    if (privacy_hides(privacy, column))
        return masked_json();
    return value ? json_incref(value) : json_null();
}

bool privacy_hides_path(const struct privacy *privacy, const char *path)
{
    const char *sign = path ? strchr(path, '=') : NULL;
    while (sign && sign[1] == '*')
        sign = strchr(sign + 1, '=');
    return sign && privacy->columns && (strchr(path, '%') || mentions_any(path, privacy->columns));
}

/* The terms all hold together, so those that are left still hold. */
static dq_status clean_cause(const struct privacy *privacy, struct arena *arena, json_t **cause,
                             struct dq_error *err)
{
    json_t *kept = arena_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(*cause); i++) {
        json_t *term = json_array_get(*cause, i);
        if (!is_in(privacy->columns, member_text(term, "column")))
            DQ_TRY(dq_json_push(kept, json_incref(term), err));
    }
    *cause = json_array_size(kept) > 0 ? kept : NULL;
    return DQ_OK;
}

dq_status privacy_clean(const struct privacy *privacy, struct history *history, struct arena *arena,
                        struct incident *incident, struct dq_error *err)
{
    int64_t schema = 0;
    if (!privacy->columns)
        return DQ_OK;
    if (is_in(privacy->columns, member_text(incident->anomaly, "column"))) {
        incident->anomaly = NULL;
        incident->detail = "unusual; the figures are withheld, as the column is sensitive";
    }
    if (incident->kind == INCIDENT_ERROR && incident->detail) {
        DQ_TRY(history_run_schema(history, incident->run, &schema, err));
        if (!is_in(privacy->careful, format_count(schema).text))
            incident->detail = "the message is withheld, as it could quote a sensitive value";
    }
    return clean_cause(privacy, arena, &incident->cause, err);
}
