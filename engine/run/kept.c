#include "engine/run/kept.h"

#include "engine/io/files.h"
#include "model/base/members.h"
#include "model/base/url.h"

static dq_status check_place(const json_t *place, struct dq_error *err)
{
    static const struct member members[] = {
        {.key = "paths", .kind = MEMBER_TEXTS, .required = true},
        {.key = "table", .kind = MEMBER_TEXT},
        {.key = "query", .kind = MEMBER_TEXT},
        {.key = "cast", .kind = MEMBER_FLAG},
        {0},
    };
    dq_status rc = members_check(place, members, NULL, err);
    if (rc == DQ_OK && json_array_size(dq_json_member(place, "paths")) == 0)
        rc = dq_fail(err, "'paths' names none");
    if (rc == DQ_INVALID)
        dq_error_prefix(err, KEPT_IN);
    return rc;
}

dq_status kept_record(struct arena *arena, const json_t *place, json_t **out, struct dq_error *err)
{
    DQ_TRY(check_place(place, err));
    const json_t *given = dq_json_member(place, "paths");
    json_t *paths = arena_keep(arena, json_array());
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *path = dq_json_text(json_array_get(given, i));
        DQ_TRY(path_absolute(arena, NULL, path, &path, err));
        path = url_concealed(arena, path);
        DQ_TRY(dq_json_push(paths, path ? dq_json_from_text(path) : NULL, err));
    }
    *out = arena_keep(arena, json_deep_copy(place));
    return dq_json_put(*out, "paths", json_incref(paths), err);
}

dq_status kept_apply(struct arena *arena, const json_t *place, struct request *request,
                     struct dq_error *err)
{
    DQ_TRY(check_place(place, err));
    struct source_record record = {.paths = dq_json_member(place, "paths"),
                                   .options = (json_t *)place};
    request->cast |= member_flag(place, "cast", false);
    return location_of_record(arena, &record, &request->source, err);
}
