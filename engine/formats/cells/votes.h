/* Which convention a column follows, decided by its values. */
#pragma once

#include "engine/batch/source.h"
#include "engine/formats/cells/spelling.h"

/* Where a value stands. Pieces and then places give the source's order. */
struct whereabouts {
    size_t piece;
    const char *file;
    int64_t place;
    bool is_line;
};

struct witness {
    struct whereabouts at;
    char text[40];
};

/* For each convention but NONE, how many values need it and the first that does. */
struct votes {
    int64_t count[CONVENTION_EITHER + 1];
    struct witness first[CONVENTION_EITHER + 1];
    bool has_point; /* some value of EITHER is like 1.250 */
    bool has_comma; /* some is like 1,250 */
};

/* Values must come in the source's order. */
void votes_add(struct votes *votes, enum convention needs, struct bytes text,
               const struct whereabouts *at);
void votes_merge(struct votes *into, const struct votes *from);

/* The one convention that some values need and none contradicts, else NONE. */
enum convention votes_unanimous(const struct votes *votes);

struct vote_question {
    const char *column;
    const struct type *type; /* numeric, Date or Datetime */
    bool sensitive;
    bool commas_are_likely; /* the separator or another column suggests decimal commas */
};

/* NONE if no value needs a convention. If the values cannot tell, the error says what to do. */
DQ_CHECKED dq_status votes_decide(const struct votes *votes, const struct vote_question *question,
                                  enum convention *out, struct dq_error *err);

/* That error, for votes that are contested or all EITHER. */
DQ_CHECKED dq_status votes_fail(const struct votes *votes, const struct vote_question *question,
                                struct dq_error *err);

/* The `format`s that name a numeric column's convention. */
#define FORMAT_OF_POINTS "1,234.5"
#define FORMAT_OF_COMMAS "1.234,5"
