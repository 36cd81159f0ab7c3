/* What a writer leaves in a folder to say that its files are not simply its data. */
#pragma once

#include "engine/io/vfs/vfs.h"

/* Refuses a folder whose entry `name` shows a table with a log, or a job that has not finished. */
DQ_CHECKED dq_status markers_check_entry(struct vfs *vfs, const char *folder, const char *name,
                                         struct dq_error *err);

/* Refuses a folder that lies inside such a one, wherever its links lead. */
DQ_CHECKED dq_status markers_check_above(struct vfs *vfs, const char *folder, struct dq_error *err);

/* Refuses a file in or below such a one, unless its folder is that of `checked`, which may be NULL.
 * Without `for_jobs`, only a table is refused. */
DQ_CHECKED dq_status markers_check_file(struct vfs *vfs, const char *file, const char *checked,
                                        bool for_jobs, struct dq_error *err);

/* Whether `file` is a part that a job wrote, and _SUCCESS shows that the job finished. */
bool markers_show_finished_part(struct vfs *vfs, const char *file);

/* As markers_check_file for jobs too, but a job looks only once at a folder that has no marker. */
DQ_CHECKED dq_status markers_check_once(struct vfs *vfs, const char *file, struct dq_error *err);
