#include "engine/sources/databases/database.h"

#include <stdlib.h>

#include "engine/formats/reader.h"
#include "engine/sources/matches.h"
#include "engine/sources/signature.h"
#include "model/base/hash.h"
#include "model/base/url.h"

void row_sum_add(struct row_sum *sum, uint64_t row_hash)
{
    sum->sums[0] += row_hash;
    sum->sums[1] += hash_mix(row_hash);
    sum->rows++;
}

dq_status row_sum_finish(const struct row_sum *sum, const struct source *source,
                         struct fingerprint *out, struct dq_error *err)
{
    struct hashing hashing;
    struct buffer text = {0};
    DQ_TRY(hashing_begin(&hashing, err));
    for (size_t i = 0; i < source->n_columns; i++) {
        buffer_put_name(&text, source->columns[i].name);
        type_format(&text, &source->columns[i].type);
    }
    buffer_append(&text, sum->sums, sizeof sum->sums);
    buffer_append(&text, &sum->rows, sizeof sum->rows);
    hashing_add(&hashing, text.data, text.size);
    hashing.size = sum->size;
    dq_status rc = buffer_status(&text, err);
    buffer_free(&text);
    return hashing_end(&hashing, rc, out);
}

static const struct type *hinted_field(const struct type *hint, const struct type *type, size_t at)
{
    static const struct type none = {.id = TYPE_ANY};
    for (size_t i = 0; i < hint->n_fields; i++) {
        if (type->id != TYPE_STRUCT || text_equal(hint->fields[i].name, type->fields[at].name))
            return &hint->fields[i].type;
    }
    return &none;
}

/* The fields of `type` are the source's own. */
static dq_status take_hint(struct arena *arena, const struct type *hint, struct type *type,
                           struct dq_error *err)
{
    if (type_is_text(type) && type->id != TYPE_STRING && hint->id != type->id)
        *type = (struct type){.id = hint->id == TYPE_CATEGORICAL ? hint->id : TYPE_STRING};
    if (type->zone && hint->zone && strcmp(hint->zone, "*") != 0 &&
        !(type->zone = arena_strdup(arena, hint->zone)))
        return dq_no_memory(err);
    for (size_t i = 0; i < type->n_fields; i++)
        DQ_TRY(take_hint(arena, hinted_field(hint, type, i), (struct type *)&type->fields[i].type,
                         err));
    return DQ_OK;
}

dq_status database_finish_columns(struct source *source, const struct source_request *request,
                                  struct dq_error *err)
{
    struct hint_index hints;
    DQ_TRY(hint_index_build(&source->arena, request, &hints, err));
    for (size_t i = 0; i < source->n_columns; i++) {
        const struct column_hint *hint = hint_find(&hints, source->columns[i].name);
        DQ_TRY(take_hint(&source->arena, hint ? &hint->type : &(struct type){.id = TYPE_ANY},
                         &source->columns[i].type, err));
        if (source->columns[i].has_unreadable)
            DQ_TRY(source_add_note(source, err,
                                   "column '%s' has values that its %s cannot hold, which are read "
                                   "as null and fail its type; a query can cast them",
                                   source->columns[i].name, type_name(source->columns[i].type.id)));
    }
    return DQ_OK;
}

dq_status database_check_location(const struct location *location, struct dq_error *err)
{
    if (location->n_paths > 1)
        return dq_fail(err, "a database is a partition by itself, and cannot be read with others");
    if (location->delimiter || location->encoding)
        return dq_fail(err, "the option '%s' is for text, and this is a database",
                       location->delimiter ? "delimiter" : "encoding");
    return DQ_OK;
}

dq_status database_survey(database_reader *reader, const struct source_request *request,
                          struct fingerprint *out, struct dq_error *err)
{
    struct source_request survey = *request;
    struct source *source = NULL;
    survey.fingerprint = out;
    survey.structure_only = !out;
    dq_status rc = reader(&survey, false, &source, err);
    source_close(source);
    return rc;
}

int64_t database_timeout(int64_t usual)
{
    const char *text = getenv("DQVIEW_DATABASE_TIMEOUT");
    int64_t seconds = 0;
    return text && parse_int64(bytes_of(text), &seconds) && seconds > 0 ? seconds : usual;
}

bool database_may_quote(const struct source_request *request)
{
    bool may = !request->quotes_no_values;
    for (size_t i = 0; may && i < request->n_hints; i++)
        may = !request->hints[i].sensitive;
    return may;
}

dq_status database_partitions(struct arena *arena, const struct source_request *request,
                              enum pattern_reach reach, const char ***partitions, size_t *count,
                              struct dq_error *err)
{
    const char *const *paths = request->location.paths;
    if (pattern_has_partition(paths[0]) && !path_is_url(paths[0]))
        return matches_list(request->vfs, arena, paths, 1, reach, partitions, count, err);
    return dq_fail(
        err, "%s: a database does not list its partitions, so name one with the option 'partition'",
        paths[0]);
}

bool location_is_database(const struct location *location)
{
    return postgres_kind.claims(location) ||
           (location_is_one_path(location) &&
            file_signature(NULL, location->paths[0]) != SIGNED_OTHERWISE);
}
