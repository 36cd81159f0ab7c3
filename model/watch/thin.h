/* Whether a partition has far fewer rows than is usual. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { THIN_WINDOW = 24, THIN_MINIMUM = 5 };

/* What a partition's size is held against. */
struct thin_window {
    const int64_t *rows; /* of at most THIN_WINDOW partitions before it, in any order */
    size_t count;
    double share; /* of their size, that it should have: 1, or less at a quiet time of the week */
};

/* The usual rows if `rows` are under a quarter of them, else 0. */
int64_t thin_usual_rows(int64_t rows, struct thin_window window);
