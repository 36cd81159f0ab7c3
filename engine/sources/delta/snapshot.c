#include "engine/sources/delta/snapshot.h"

#include <search.h>
#include <stdlib.h>

#include "engine/formats/reader.h"
#include "engine/sources/delta/deletion_vector.h"
#include "engine/sources/delta/paths.h"

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct live_file *)a)->path, ((const struct live_file *)b)->path);
}

static void free_file(void *file)
{
    json_decref(((struct live_file *)file)->deletions);
    free(file);
}

/* Into the scratch buffer. */
static dq_status resolve_path(struct snapshot *snapshot, const json_t *action, struct dq_error *err)
{
    const json_t *path = json_object_get(action, "path");
    const char *uri = dq_json_text(path);
    if (!uri || !*uri || strlen(uri) != dq_json_bytes(path).size)
        return dq_fail(err, "it has no path");
    snapshot->scratch.size = 0;
    delta_path_resolve(&snapshot->scratch, snapshot->root, uri);
    buffer_putc(&snapshot->scratch, '\0');
    return buffer_status(&snapshot->scratch, err);
}

/* Most files share their values with others, so each text is kept once. */
static dq_status share_values(struct snapshot *snapshot, const json_t *values, const char **out,
                              struct dq_error *err)
{
    if (values && !json_is_object(values))
        return dq_fail(err, "its partitionValues are no object");
    snapshot->scratch.size = 0;
    dq_json_write(&snapshot->scratch, values, DQ_JSON_SORTED);
    const char *text = buffer_text(&snapshot->scratch);
    DQ_TRY(buffer_status(&snapshot->scratch, err));
    if (!snapshot->values)
        snapshot->values = json_object();
    if (!json_object_get(snapshot->values, text))
        DQ_TRY(dq_json_put(snapshot->values, text, json_null(), err));
    *out = json_object_iter_key(json_object_iter_at(snapshot->values, text));
    return DQ_OK;
}

/* A data file is live once at most, so a new deletion vector replaces the old one. */
static dq_status add_file(struct snapshot *snapshot, const json_t *action, struct dq_error *err)
{
    const json_t *size = json_object_get(action, "size");
    struct live_file added = {.size = json_integer_value(size)};
    if (!json_is_integer(size) || added.size < 0)
        return dq_fail(err, "it has no size");
    DQ_TRY(share_values(snapshot, dq_json_member(action, "partitionValues"), &added.written_values,
                        err));
    DQ_TRY(resolve_path(snapshot, action, err));
    struct live_file *file = malloc(sizeof *file + snapshot->scratch.size);
    if (!file)
        return dq_no_memory(err);
    added.path = memcpy(file + 1, snapshot->scratch.data, snapshot->scratch.size);
    added.deletions = json_incref(dq_json_member(action, "deletionVector"));
    *file = added;
    struct live_file **place = tsearch(file, &snapshot->files, by_path);
    if (!place) {
        free_file(file);
        return dq_no_memory(err);
    }
    if (*place != file)
        free_file(*place);
    *place = file;
    return DQ_OK;
}

static dq_status remove_file(struct snapshot *snapshot, const json_t *action, struct dq_error *err)
{
    DQ_TRY(resolve_path(snapshot, action, err));
    struct live_file **place =
        tfind(&(struct live_file){.path = snapshot->scratch.data}, &snapshot->files, by_path);
    struct live_file *file = place ? *place : NULL;
    if (file && deletions_are_same(file->deletions, dq_json_member(action, "deletionVector"))) {
        tdelete(file, &snapshot->files, by_path);
        free_file(file);
    }
    return DQ_OK;
}

dq_status snapshot_apply(struct snapshot *snapshot, enum action_kind kind, json_t *action,
                         struct dq_error *err)
{
    if (kind == ACTION_ADD || kind == ACTION_REMOVE)
        return (kind == ACTION_ADD ? add_file : remove_file)(snapshot, action, err);
    json_t **latest = kind == ACTION_PROTOCOL ? &snapshot->protocol : &snapshot->metadata;
    json_decref(*latest);
    *latest = json_incref(action);
    return DQ_OK;
}

/* Its name may be in another case, as in `partitionColumns`. A key that is left out is null. */
static const json_t *written_value(const json_t *written, const char *name)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (json_object_get(written, name))
        return dq_json_member(written, name);
    json_object_foreach ((json_t *)written, key, value) {
        if (strcasecmp(key, name) == 0)
            return dq_json_member(written, key);
    }
    return NULL;
}

static dq_status spell_values(struct snapshot *snapshot, const json_t *written,
                              struct live_partition *partition, struct dq_error *err)
{
    const struct delta_schema *schema = &snapshot->schema;
    if (!(partition->values = ARENA_NEW(&snapshot->arena, struct bytes, schema->n_keys)))
        return dq_no_memory(err);
    for (size_t i = 0; i < schema->n_keys; i++) {
        const json_t *value = written_value(written, schema->stored.children[schema->keys[i]].name);
        dq_status rc =
            value && !dq_json_is_text(value)
                ? dq_fail(err, "the value is no text")
                : partition_value_spell(&snapshot->arena, &delta_key(schema, i)->type,
                                        dq_json_bytes(value), &partition->values[i], err);
        if (rc == DQ_INVALID)
            dq_error_prefix(err, "the partition column '%s' of the file %s",
                            delta_key(schema, i)->name, strrchr(partition->files->path, '/') + 1);
        DQ_TRY(rc);
    }
    return DQ_OK;
}

struct grouping {
    struct snapshot *snapshot;
    json_t *numbers; /* of the partitions, by their written values */
    dq_status status;
    struct dq_error *err;
};

static dq_status group_file(struct grouping *grouping, struct live_file *file)
{
    struct snapshot *snapshot = grouping->snapshot;
    struct bytes written = bytes_of(file->written_values);
    size_t known = name_find(grouping->numbers, written);
    struct live_partition *partition =
        &snapshot->partitions[known == NAME_UNKNOWN ? snapshot->n_partitions : known];
    file->next = partition->files;
    partition->files = file;
    if (known != NAME_UNKNOWN)
        return DQ_OK;
    DQ_TRY(name_put(grouping->numbers, written, snapshot->n_partitions++, grouping->err));
    json_t *values = NULL;
    DQ_TRY(dq_json_parse(written, &values, grouping->err));
    dq_status rc = spell_values(snapshot, values, partition, grouping->err);
    json_decref(values);
    return rc;
}

static void visit_node(const void *node, VISIT visit, void *context)
{
    struct grouping *grouping = context;
    if ((visit == postorder || visit == leaf) && grouping->status == DQ_OK)
        grouping->status = group_file(grouping, *(struct live_file *const *)node);
}

dq_status snapshot_settle(struct snapshot *snapshot, int64_t version, struct dq_error *err)
{
    arena_free(&snapshot->arena);
    snapshot->version = version;
    snapshot->n_partitions = 0;
    snapshot->partitions =
        ARENA_NEW(&snapshot->arena, struct live_partition, json_object_size(snapshot->values));
    struct grouping grouping = {snapshot, json_object(), .err = err};
    grouping.status = snapshot->partitions && grouping.numbers
                          ? delta_schema_read(&snapshot->arena, snapshot->protocol,
                                              snapshot->metadata, &snapshot->schema, err)
                          : dq_no_memory(err);
    twalk_r(snapshot->files, visit_node, &grouping);
    json_decref(grouping.numbers);
    if (grouping.status == DQ_INVALID)
        dq_error_prefix(err, "%s: version %lld", snapshot->root, (long long)version);
    return grouping.status;
}

void snapshot_clear(struct snapshot *snapshot)
{
    tdestroy(snapshot->files, free_file);
    json_decref(snapshot->protocol);
    json_decref(snapshot->metadata);
    json_decref(snapshot->values);
    buffer_free(&snapshot->scratch);
    arena_free(&snapshot->arena);
    *snapshot = (struct snapshot){.root = snapshot->root};
}
