#include "engine/sources/markers.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/files.h"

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
};

#define ICEBERG(start) "metadata", "an Iceberg table", .holding = start ".metadata.json*"

static const struct marker markers[] = {
    {"_delta_log", .table = "a Delta table"},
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

static bool holds_name(const char *folder, const char *start, const char *rest)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s%s", folder, start, rest) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static bool holds_pattern(const char *folder, const char *subfolder, const char *pattern)
{
    char path[PATH_MAX];
    DIR *entries =
        snprintf(path, sizeof path, "%s/%s", folder, subfolder) < PATH_MAX ? opendir(path) : NULL;
    bool holds = false;
    for (const struct dirent *entry; entries && !holds && (entry = readdir(entries));)
        holds = fnmatch(pattern, entry->d_name, 0) == 0;
    if (entries)
        closedir(entries);
    return holds;
}

/* For a marker whose `name` the folder holds as `found`. */
static dq_status refuse(const char *folder, const struct marker *marker, const char *found,
                        struct dq_error *err)
{
    if ((marker->holding && !holds_pattern(folder, found, marker->holding)) ||
        (marker->undone_by &&
         holds_name(folder, marker->undone_by, found + strcspn(marker->name, "*["))))
        return DQ_OK;
    if (!marker->table)
        return dq_fail(err,
                       "%s is the output of an unfinished Spark or Hadoop job (it holds %s); "
                       "wait for the job or run it again, or remove that if it is a leftover",
                       folder, found);
    return dq_fail(err,
                   "%s is %s (it holds %s), where only a log tells which files count, and "
                   "dqview does not read that; export the rows to Parquet and validate those",
                   folder, marker->table, found);
}

dq_status markers_check_entry(const char *folder, const char *name, struct dq_error *err)
{
    for (const struct marker *marker = markers; marker < markers + DQ_COUNT(markers); marker++) {
        if (*name == *marker->name && fnmatch(marker->name, name, 0) == 0)
            DQ_TRY(refuse(folder, marker, name, err));
    }
    return DQ_OK;
}

/* Looks for the markers that reach at least that far, without listing the folder: that would be
 * done again for each partition in it. */
static dq_status check(const char *folder, enum marker_reach reach, struct dq_error *err)
{
    for (const struct marker *marker = markers; marker < markers + DQ_COUNT(markers); marker++) {
        if (marker->reach <= reach && holds_name(folder, marker->name, ""))
            DQ_TRY(refuse(folder, marker, marker->name, err));
    }
    return DQ_OK;
}

/* Cuts the last name off an absolute path and returns it; NULL at the root, which becomes "". */
static const char *go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash ? slash + 1 : NULL;
}

static dq_status check_above(const char *folder, bool for_jobs, struct dq_error *err)
{
    char path[PATH_MAX];
    if (!realpath(folder, path))
        return dq_fail_errno(err, "%s", folder);
    bool in_partition = true;
    for (const char *name; (name = go_up(path));) {
        in_partition &= strchr(name, '=') != NULL;
        bool counts = for_jobs && (in_partition || strcmp(name, "_temporary") == 0);
        dq_status rc = check(*path ? path : "/", counts ? REACHES_PARTITIONS : REACHES_ALL, err);
        if (rc != DQ_OK) {
            dq_error_prefix(err, "%s", folder);
            return rc;
        }
    }
    return DQ_OK;
}

dq_status markers_check_above(const char *folder, struct dq_error *err)
{
    return check_above(folder, true, err);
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

dq_status markers_check_file(const char *file, const char *checked, bool for_jobs,
                             struct dq_error *err)
{
    char folder[PATH_MAX];
    if (checked && bytes_equal(folder_of(file), folder_of(checked)))
        return DQ_OK;
    copy_folder(file, folder);
    DQ_TRY(check(folder, for_jobs ? REACHES_PARTITIONS : REACHES_ALL, err));
    return check_above(folder, for_jobs, err);
}

bool markers_show_finished_part(const char *file)
{
    char folder[PATH_MAX], path[PATH_MAX];
    const char *name = path_name(file);
    /* Spark and Hadoop name one part-00000, and Hive 000000_0. */
    bool is_part =
        strncmp(name, "part-", 5) == 0 || fnmatch("0[0-9][0-9][0-9]*_[0-9]*", name, 0) == 0;
    copy_folder(file, folder);
    if (!is_part || !realpath(folder, path))
        return false;
    while (!holds_name(path, "_SUCCESS", "")) {
        if (!(name = go_up(path)) || !strchr(name, '='))
            return false;
    }
    return true;
}
