/* libdqview: validates a partition of data against a schema and records the run in a history.
 *
 * Requests and answers are JSON texts, described in docs/c-api.md, so that both can grow without
 * changing this header. The library never prints, exits or keeps global state. */
#ifndef DQVIEW_H
#define DQVIEW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DQVIEW_API __attribute__((visibility("default")))

struct ArrowArrayStream; /* of the Arrow C stream interface */

/* Holds the answer and the error of one call at a time. */
struct dqview;

/* Data that breaks its schema is an answer. Anything but DQVIEW_OK means "could not run". */
enum dqview_status {
    DQVIEW_OK,
    DQVIEW_INVALID, /* a file, a schema or the request is wrong */
    DQVIEW_IO,
    DQVIEW_NO_MEMORY,
    DQVIEW_CANCELLED
};

DQVIEW_API const char *dqview_version(void);

DQVIEW_API struct dqview *dqview_new(void); /* NULL if memory runs out */
DQVIEW_API void dqview_free(struct dqview *handle);

/* The last call's answer, NUL-terminated, or NULL if it has none; `size` may be NULL. And why the
 * last call failed, in one line. Both are valid until the handle's next call. */
DQVIEW_API const char *dqview_answer(const struct dqview *handle, size_t *size);
DQVIEW_API const char *dqview_error(const struct dqview *handle);

/* These two are safe from another thread or a signal handler. Cancelling stops the running call,
 * or else the next one; the run under way is not recorded. */
DQVIEW_API void dqview_cancel(struct dqview *handle);
DQVIEW_API int64_t dqview_rows_judged(const struct dqview *handle);

/* Validates the request's "data", or `frame` if that is not NULL, and records the run if the
 * request names a "history" or an "outbox". `frame` is released whatever happens. The answer is the
 * run; after a failure there may be one too, with the status "error". If nothing failed but a rule
 * could not run, the call fails with DQVIEW_INVALID and the run is "incomplete", unless the request
 * has "allow_skipped". With "partitions" it is a backfill: one run that counts for each of them. */
DQVIEW_API enum dqview_status dqview_validate(struct dqview *handle, const char *request,
                                              struct ArrowArrayStream *frame);

/* As dqview_validate on a frame, and `*out`, the caller's to release, tells of each of its rows:
 * the columns that the schema cast, parsed or filled, then for each of the run's rules whether the
 * row fails it. The run also says which of those rules take a row out. After a failure, `*out` has
 * no `release`. */
DQVIEW_API enum dqview_status dqview_filter(struct dqview *handle, const char *request,
                                            struct ArrowArrayStream *frame,
                                            struct ArrowArrayStream *out);

/* Validates recorded partitions of the request's "asset" again, as `dqview revalidate` does. The
 * answer is an array of the runs. A partition that cannot run does not stop the others: the call
 * then fails with the first such cause, and still has its answer. */
DQVIEW_API enum dqview_status dqview_revalidate(struct dqview *handle, const char *request);

/* The answer is what `dqview gate --format json` prints for the request's "asset" in "history". A
 * gate that is shut is an answer, with "open" false. */
DQVIEW_API enum dqview_status dqview_gate(struct dqview *handle, const char *request);

/* The answer is what `dqview status --format json` prints for the request's "history". */
DQVIEW_API enum dqview_status dqview_incidents(struct dqview *handle, const char *request);

/* Records that the request's "asset" could not be validated, for the reason "error". The answer is
 * that run. */
DQVIEW_API enum dqview_status dqview_record_error(struct dqview *handle, const char *request);

/* Records that the frame of the request's "run" in "history" has since been stored in "kept_in",
 * from where it is then validated again. There is no answer. */
DQVIEW_API enum dqview_status dqview_record_kept(struct dqview *handle, const char *request);

/* The answer is the request's schema, of any dialect, as a native schema. */
DQVIEW_API enum dqview_status dqview_schema(struct dqview *handle, const char *request);

/* The answer lists the checks of the request's schema, each with the id of its rule. */
DQVIEW_API enum dqview_status dqview_checks(struct dqview *handle, const char *request);

/* The answer is the registry: the built-in rules, and those of the request's "rule_packs". */
DQVIEW_API enum dqview_status dqview_rules(struct dqview *handle, const char *request);

/* Opens the stored rows of the request's "asset" in the project file "project". `*out` is the
 * caller's to release, and outlives the handle. There is no answer. */
DQVIEW_API enum dqview_status dqview_load(struct dqview *handle, const char *request,
                                          struct ArrowArrayStream *out);

/* --- One partition whose rows are spread over processes. Each of these releases `frame`. */

/* Begins it. `frame` gives only the columns. The answer lists the "shuffles" that key and group
 * rules need, and the "watched" keys to pass on to dqview_share and dqview_merge. For a sensitive
 * key these hold the key of its digests, so keep them out of logs. */
DQVIEW_API enum dqview_status dqview_distribute(struct dqview *handle, const char *request,
                                                struct ArrowArrayStream *frame);

/* The answer is an int64_t for each row. Rows with the same one must meet in one process before the
 * request's "rules", those of one shuffle, are judged. */
DQVIEW_API enum dqview_status dqview_route(struct dqview *handle, const char *request,
                                           struct ArrowArrayStream *frame);

/* The answer has, for each of the request's "rules" in turn, a dqview_verdict byte for each row. */
enum dqview_verdict { DQVIEW_FAILS, DQVIEW_PASSES, DQVIEW_NOT_TESTED };
DQVIEW_API enum dqview_status dqview_verdicts(struct dqview *handle, const char *request,
                                              struct ArrowArrayStream *frame);

/* Judges the rows of the request's "share". The answer is a tally: bytes for dqview_merge. */
DQVIEW_API enum dqview_status dqview_share(struct dqview *handle, const char *request,
                                           struct ArrowArrayStream *frame);

struct dqview_tally {
    const char *data;
    size_t size;
};

/* As dqview_validate, from every share's tally. `frame` gives only the shares' columns. */
DQVIEW_API enum dqview_status dqview_merge(struct dqview *handle, const char *request,
                                           struct ArrowArrayStream *frame,
                                           const struct dqview_tally *tallies, size_t count);

#ifdef __cplusplus
}
#endif

#endif
