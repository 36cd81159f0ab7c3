#include "model/base/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 96 };

/* Levenshtein's distance, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_size = strnlen(a, LONGEST_COMPARED), b_size = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t replaced = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j]));
            size_t shifted = DQ_MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = DQ_MIN(replaced, shifted);
        }
    }
    return row[b_size];
}

void nearest_offer(struct nearest *nearest, const char *known)
{
    size_t distance = edit_distance(nearest->typed, known);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = known;
        nearest->distance = distance;
    }
}

void nearest_describe(const struct nearest *nearest, const char *kind, struct dq_error *err)
{
    if (nearest->best)
        dq_error_set(err, "unknown %s '%s'; did you mean '%s'?", kind, nearest->typed,
                     nearest->best);
    else
        dq_error_set(err, "unknown %s '%s'", kind, nearest->typed);
}
