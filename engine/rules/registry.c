#include "engine/rules/registry.h"

#include <assert.h>

#include "engine/io/files.h"
#include "engine/rules/entry.h"
#include "model/base/members.h"
#include "model/base/nearest.h"

enum { PACK_SIZE_LIMIT = 16 << 20 };

extern const char *const builtin_packs[];

static const struct member pack_members[] = {
    {.key = "rules", .kind = MEMBER_LIST, .required = true},
    {.key = "name", .kind = MEMBER_TEXT},
    {.key = "description", .kind = MEMBER_TEXT},
    {0},
};

static dq_status prepare(struct registry *registry, struct dq_error *err)
{
    if (!registry->builtin)
        registry->builtin = arena_keep(registry->arena, json_object());
    if (!registry->own)
        registry->own = arena_keep(registry->arena, json_object());
    return registry->builtin && registry->own ? DQ_OK : dq_no_memory(err);
}

static dq_status file_entry(json_t *by_name, const json_t *entry, struct dq_error *err)
{
    const char *name = member_text(entry, "name");
    if (json_object_get(by_name, name))
        return dq_fail(err, "the rule '%s' is defined twice", name);
    return dq_json_put(by_name, name, json_incref((json_t *)entry), err);
}

/* Tests check the built-in entries, so a run does not. */
static dq_status parse_builtin(struct registry *registry, size_t pack, struct dq_error *err)
{
    assert(pack < 64);
    json_t *document = NULL;
    if (registry->parsed >> pack & 1)
        return DQ_OK;
    DQ_TRY(dq_json_parse(bytes_of(builtin_packs[pack]), &document, err));
    const json_t *entries = json_object_get(document, "rules");
    dq_status rc = DQ_OK;
    for (size_t i = 0; rc == DQ_OK && i < json_array_size(entries); i++)
        rc = file_entry(registry->builtin, json_array_get(entries, i), err);
    registry->parsed |= UINT64_C(1) << pack;
    json_decref(document);
    return rc;
}

static bool mentions(const char *pack, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = pack; size > 0 && (at = strstr(at + 1, name));) {
        if (at[-1] == '"' && at[size] == '"')
            return true;
    }
    return false;
}

dq_status registry_find_builtin(struct registry *registry, const char *name, const json_t **entry,
                                struct dq_error *err)
{
    DQ_TRY(prepare(registry, err));
    *entry = json_object_get(registry->builtin, name);
    for (size_t i = 0; !*entry && builtin_packs[i]; i++) {
        if (!(registry->parsed >> i & 1) && mentions(builtin_packs[i], name))
            DQ_TRY(parse_builtin(registry, i, err));
        *entry = json_object_get(registry->builtin, name);
    }
    return DQ_OK;
}

dq_status registry_find(struct registry *registry, const char *name, const json_t **entry,
                        struct dq_error *err)
{
    *entry = json_object_get(registry->own, name);
    return *entry ? DQ_OK : registry_find_builtin(registry, name, entry, err);
}

dq_status registry_list(struct registry *registry, json_t **entries, struct dq_error *err)
{
    DQ_TRY(prepare(registry, err));
    for (size_t i = 0; builtin_packs[i]; i++)
        DQ_TRY(parse_builtin(registry, i, err));
    *entries = arena_keep(registry->arena, json_object());
    if (!*entries || json_object_update(*entries, registry->builtin) ||
        json_object_update(*entries, registry->own))
        return dq_no_memory(err);
    return DQ_OK;
}

dq_status registry_require(struct registry *registry, const char *name, const json_t **entry,
                           struct dq_error *err)
{
    DQ_TRY(registry_find(registry, name, entry, err));
    if (*entry)
        return DQ_OK;
    struct nearest nearest = {.typed = name};
    const char *known = NULL;
    json_t *entries = NULL, *other = NULL;
    DQ_TRY(registry_list(registry, &entries, err));
    json_object_foreach (entries, known, other)
        nearest_offer(&nearest, known);
    return nearest_fail(&nearest, "rule", err);
}

bool registry_is_own(const struct registry *registry, const json_t *entry)
{
    return json_object_get(registry->own, member_text(entry, "name")) == entry;
}

dq_status registry_add_entries(struct registry *registry, const json_t *entries,
                               struct dq_error *err)
{
    DQ_TRY(prepare(registry, err));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        dq_status rc = entry_check(entry, err);
        if (rc == DQ_OK)
            rc = file_entry(registry->own, entry, err);
        else if (member_text(entry, "name"))
            dq_error_prefix(err, "rule '%s'", member_text(entry, "name"));
        else
            dq_error_prefix(err, "rule %zu", i + 1);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

static dq_status add_pack_text(struct registry *registry, struct bytes text, struct dq_error *err)
{
    json_t *pack = NULL;
    DQ_TRY(dq_json_parse(text, &pack, err));
    if (!arena_keep(registry->arena, pack))
        return dq_no_memory(err);
    DQ_TRY(members_check(pack, pack_members, NULL, err));
    const json_t *entries = json_object_get(pack, "rules");
    DQ_TRY(registry_add_entries(registry, entries, err));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *name = member_text(json_array_get(entries, i), "name");
        const json_t *builtin = NULL;
        DQ_TRY(registry_find_builtin(registry, name, &builtin, err));
        if (builtin)
            return dq_fail(err, "the rule '%s' is built in; give yours another name", name);
    }
    return DQ_OK;
}

dq_status registry_add_pack(struct registry *registry, const char *path, struct dq_error *err)
{
    struct buffer text = {0};
    dq_status rc = file_read(path, PACK_SIZE_LIMIT, &text, err);
    if (rc == DQ_OK && (rc = add_pack_text(registry, buffer_bytes(&text), err)) != DQ_OK)
        dq_error_prefix(err, "%s", path);
    buffer_free(&text);
    return rc;
}
