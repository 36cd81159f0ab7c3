#include "engine/sources/markers.h"

#include <fnmatch.h>
#include <stdio.h>

#include "engine/io/files.h"
#include "engine/sources/kind.h"

/* The folders below its own that a marker speaks for. */
enum marker_reach {
    REACHES_ALL,
    REACHES_PARTITIONS, /* those named key=value */
    REACHES_NONE,
};

struct marker {
    const char *name;  /* a shell pattern, if it reaches none */
    const char *table; /* NULL: it shows an unfinished job */
    enum marker_reach reach;
    const char *holding;   /* a shell pattern for a name that it must hold itself */
    const char *undone_by; /* the start of a name whose rest is the same, from the wildcard on */
    const char *advice;    /* for a table that can be read in another way */
};

#define ICEBERG(start) "metadata", "an Iceberg table", .holding = start ".metadata.json*"

static const struct marker markers[] = {
    {"_delta_log", .table = "a Delta table",
     .advice = "name that table by itself, or a partition of it as TABLE/key=value"},
    {".hoodie", .table = "a Hudi table"},
    {".hoodie_partition_metadata", .table = "a partition of a Hudi table"},
    {"_spark_metadata", .table = "the output of a Spark streaming query"},
    {ICEBERG("v[0-9]*")},
    {ICEBERG("[0-9][0-9][0-9][0-9][0-9]-*")},
    {ICEBERG("*-????\\-????\\-????\\-*")}, /* a UUID */
    {"manifest", "a Paimon table", .holding = "manifest-list-*"},
    {"_temporary", .reach = REACHES_PARTITIONS},
    /* These jobs replace whole partitions, or mark each one. */
    {".spark-staging-*", .reach = REACHES_NONE},
    {"_started_[0-9]*", .reach = REACHES_NONE, .undone_by = "_committed_"},
};

/* A folder of this machine that cannot be listed holds nothing. */
static dq_status holds_pattern(struct vfs *vfs, const char *folder, const char *subfolder,
                               const char *pattern, bool *out, struct dq_error *err)
{
    struct arena arena = {0};
    struct entry_list entries = {0};
    const char *path = arena_printf(&arena, "%s/%s", folder, subfolder);
    dq_status rc = path ? vfs_list(vfs, &arena, path, NULL, &entries, err) : dq_no_memory(err);
    *out = false;
    for (size_t i = 0; rc == DQ_OK && !*out && i < entries.count; i++)
        *out = fnmatch(pattern, path_name(entries.items[i].path), 0) == 0;
    arena_free(&arena);
    return rc == DQ_IO && !path_is_url(folder) ? DQ_OK : rc;
}

/* For a marker whose `name` the folder holds as `found`. */
static dq_status refuse(struct vfs *vfs, const char *folder, const struct marker *marker,
                        const char *found, struct dq_error *err)
{
    bool is_meant = true, is_undone = false;
    char undoing[PATH_MAX];
    if (marker->holding)
        DQ_TRY(holds_pattern(vfs, folder, found, marker->holding, &is_meant, err));
    if (marker->undone_by) {
        snprintf(undoing, sizeof undoing, "%s%s", marker->undone_by,
                 found + strcspn(marker->name, "*["));
        DQ_TRY(vfs_holds(vfs, folder, undoing, &is_undone, err));
    }
    if (!is_meant || is_undone)
        return DQ_OK;
    if (!marker->table)
        return dq_fail(err,
                       "%s is the output of an unfinished Spark or Hadoop job (it holds %s); "
                       "wait for the job or run it again, or remove that if it is a leftover",
                       folder, found);
    return dq_fail(
        err, "%s is %s (it holds %s), where only a log tells which files count; %s", folder,
        marker->table, found,
        marker->advice
            ? marker->advice
            : "dqview does not read that, so export the rows to Parquet and validate those");
}

dq_status markers_check_entry(struct vfs *vfs, const char *folder, const char *name,
                              struct dq_error *err)
{
    for (const struct marker *marker = markers; marker < markers + DQ_COUNT(markers); marker++) {
        if (*name == *marker->name && fnmatch(marker->name, name, 0) == 0)
            DQ_TRY(refuse(vfs, folder, marker, name, err));
    }
    return DQ_OK;
}

/* Looks for the markers that reach at least that far, without listing the folder: that would be
 * done again for each partition in it. */
static dq_status check(struct vfs *vfs, const char *folder, enum marker_reach reach,
                       struct dq_error *err)
{
    for (const struct marker *marker = markers; marker < markers + DQ_COUNT(markers); marker++) {
        bool is_held = false;
        if (marker->reach <= reach)
            DQ_TRY(vfs_holds(vfs, folder, marker->name, &is_held, err));
        if (is_held)
            DQ_TRY(refuse(vfs, folder, marker, marker->name, err));
    }
    return DQ_OK;
}

static dq_status check_above(struct vfs *vfs, const char *folder, bool for_jobs,
                             struct dq_error *err)
{
    char path[PATH_MAX];
    DQ_TRY(vfs_real_path(folder, path, err));
    bool in_partition = true;
    for (const char *name; (name = path_go_up(path));) {
        in_partition &= strchr(name, '=') != NULL;
        bool counts = for_jobs && (in_partition || strcmp(name, "_temporary") == 0);
        dq_status rc =
            check(vfs, *path ? path : "/", counts ? REACHES_PARTITIONS : REACHES_ALL, err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "%s", folder);
            return rc;
        }
    }
    return DQ_OK;
}

dq_status markers_check_above(struct vfs *vfs, const char *folder, struct dq_error *err)
{
    return check_above(vfs, folder, true, err);
}

/* With its slash. */
static struct bytes folder_of(const char *file)
{
    size_t size = (size_t)(path_name(file) - file);
    return size > 0 ? (struct bytes){file, size} : bytes_of("./");
}

static void copy_folder(const char *file, char out[PATH_MAX])
{
    struct bytes folder = folder_of(file);
    snprintf(out, PATH_MAX, "%.*s", (int)DQ_MAX(folder.size - 1, 1), folder.data);
}

dq_status markers_check_file(struct vfs *vfs, const char *file, const char *checked, bool for_jobs,
                             struct dq_error *err)
{
    char folder[PATH_MAX];
    if (checked && bytes_equal(folder_of(file), folder_of(checked)))
        return DQ_OK;
    copy_folder(file, folder);
    DQ_TRY(check(vfs, folder, for_jobs ? REACHES_PARTITIONS : REACHES_ALL, err));
    return check_above(vfs, folder, for_jobs, err);
}

dq_status markers_check_once(struct vfs *vfs, const char *file, struct dq_error *err)
{
    char key[PATH_MAX + sizeof "unmarked "];
    struct bytes folder = folder_of(file);
    snprintf(key, sizeof key, "unmarked %.*s", (int)folder.size, folder.data);
    if (vfs_recall(vfs, key))
        return DQ_OK;
    DQ_TRY(markers_check_file(vfs, file, NULL, true, err));
    return vfs_remember_constant(vfs, key, markers, err);
}

bool markers_show_finished_part(struct vfs *vfs, const char *file)
{
    char folder[PATH_MAX], path[PATH_MAX];
    const char *name = path_name(file);
    /* Spark and Hadoop name one part-00000, and Hive 000000_0. */
    bool is_part =
        strncmp(name, "part-", 5) == 0 || fnmatch("0[0-9][0-9][0-9]*_[0-9]*", name, 0) == 0;
    copy_folder(file, folder);
    struct dq_error ignored;
    bool is_finished = false;
    if (!is_part || vfs_real_path(folder, path, &ignored) != DQ_OK)
        return false;
    while (vfs_holds(vfs, path, "_SUCCESS", &is_finished, &ignored) == DQ_OK && !is_finished &&
           (name = path_go_up(path)) && strchr(name, '=')) {
    }
    return is_finished;
}
