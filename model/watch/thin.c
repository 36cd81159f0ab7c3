#include "model/watch/thin.h"

#include "model/base/number.h"

/* A quiet hour that usually has fewer rows than this may have none by chance. */
enum { FEWEST_QUIET_ROWS = 4 };

int64_t thin_usual_rows(int64_t rows, struct thin_window window)
{
    int64_t sorted[THIN_WINDOW];
    size_t count = window.count;
    if (rows < 0 || count < THIN_MINIMUM)
        return 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > window.rows[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = window.rows[i];
    }
    wide_int twice_usual = (wide_int)sorted[(count - 1) / 2] + sorted[count / 2];
    if (window.share < 1) {
        twice_usual = (wide_int)((double)twice_usual * window.share);
        if (twice_usual / 2 < FEWEST_QUIET_ROWS)
            return 0;
    }
    return (wide_int)rows * 8 < twice_usual ? (int64_t)((twice_usual + 1) / 2) : 0;
}
