/* The options of a request. One row of the table in options.c gives an option its flag, its key in
 * the C API and in a project file, its place in a run's record and its word in a report's command.
 */
#pragma once

#include "model/run/request.h"

/* Whoever reads or writes options names the groups that it takes. */
enum option_group {
    OPTIONS_SCHEMA = 1 << 0,
    OPTIONS_NAMES = 1 << 1,
    OPTIONS_READER = 1 << 2,
    OPTIONS_JUDGING = 1 << 3, /* which rows are judged, and as what */
    OPTIONS_SCOPE = 1 << 4,   /* leave rules out, which makes a run partial */
    OPTIONS_ORIGIN = 1 << 5,  /* only the engine sets these */
    OPTIONS_LABELS = 1 << 6,
    OPTIONS_REPLACE = 1 << 7,
    OPTIONS_RESOURCES = 1 << 8,
    OPTIONS_DOCUMENTS = 1 << 9, /* what a program passes in; they have no flag */
    OPTIONS_LENIENCE = 1 << 10, /* what a run may lack and still pass */

    /* Recorded with the run; OPTIONS_READER is recorded with its source. */
    OPTIONS_OF_RUN = OPTIONS_JUDGING | OPTIONS_SCOPE | OPTIONS_LENIENCE | OPTIONS_ORIGIN,
    /* With the data and the schema, all that decides a verdict. */
    OPTIONS_DECISIVE = OPTIONS_READER | OPTIONS_JUDGING | OPTIONS_SCOPE | OPTIONS_LENIENCE,
    OPTIONS_OF_PROJECT = OPTIONS_READER | OPTIONS_JUDGING | OPTIONS_LENIENCE,
    OPTIONS_PUBLIC = ~OPTIONS_ORIGIN,
};

/* Each with the type of its member of struct request. */
enum option_kind {
    OPTION_TEXT,   /* const char * */
    OPTION_FLAG,   /* bool */
    OPTION_CHOICE, /* bool: true for the second of its argument's two words */
    OPTION_COUNT,  /* size_t */
    OPTION_SIZE,   /* size_t: bytes, which may be spelled as 512M */
    OPTION_TEXTS,  /* const json_t *: an array; its flag repeats */
    OPTION_PAIRS,  /* const json_t *: an object of texts; its flag repeats, as KEY=VALUE */
    OPTION_OBJECT, /* const json_t *; its flag takes JSON */
};

struct request_option {
    const char *key;
    enum option_group group;
    enum option_kind kind;
    size_t offset;
    const char *flag; /* without the dashes; NULL if it has none */
    const char *argument, *help;
};

extern const struct request_option request_options[]; /* ends with {0} */

/* Sets every option of `groups`, to its default too. `to` borrows what `from` does. */
void options_copy(const struct request *from, int groups, struct request *to);

/* Sets the options of `groups` that `object` has, and looks at no other key. Null is absent.
 * `request` borrows from `object`, which may be NULL. */
DQ_CHECKED dq_status options_read(const json_t *object, int groups, struct request *request,
                                  struct dq_error *err);

/* Puts a copy of each option of `groups` that is not at its default. */
DQ_CHECKED dq_status options_write(const struct request *request, int groups, json_t *object,
                                   struct dq_error *err);

/* An object with the keys of `groups`, for members_check; NULL if memory runs out. */
const json_t *options_keys(struct arena *arena, int groups);

/* Sets an option from `words`, the array of what followed each use of its flag. */
DQ_CHECKED dq_status option_read_words(struct arena *arena, const struct request_option *option,
                                       const json_t *words, struct request *request,
                                       struct dq_error *err);

/* The other way: appends flags and their values to the array `words`. Not for OPTIONS_LABELS. */
DQ_CHECKED dq_status options_write_words(const struct request *request, int groups, json_t *words,
                                         struct dq_error *err);
