/* A dictionary that is too large to hold. It is unpacked into a temporary file, no further than its
 * readers have come, and each reader holds an excerpt: the entries that its next rows use. */
#pragma once

#include "engine/formats/parquet/page.h"

struct outsized;

/* Borrows `leaf`. Any thread may then use it. */
DQ_CHECKED dq_status outsized_open(struct page_input *input, const struct leaf *leaf,
                                   enum codec codec, const struct page_header *header,
                                   struct outsized **out, struct dq_error *err);
void outsized_close(struct outsized *outsized); /* takes NULL */

size_t outsized_entries(const struct outsized *outsized);

/* About how many entries take `bytes` in an excerpt. */
size_t outsized_entries_in(const struct outsized *outsized, size_t bytes);

/* Zeroed, it is empty. */
struct excerpt {
    struct buffer used;  /* a bit for each entry of the whole, in words */
    struct buffer ranks; /* for each word, as uint32_t: the bits before it */
    struct buffer plain, values;
};

/* Starts anew, with no entry. */
DQ_CHECKED dq_status excerpt_restart(struct excerpt *excerpt, const struct outsized *outsized,
                                     struct dq_error *err);

void excerpt_want(struct excerpt *excerpt, const uint32_t *codes, size_t count);

/* Fetches the wanted entries into `values`. With `checks_all` it also unpacks the rest of the page,
 * to see that it is sound. */
DQ_CHECKED dq_status excerpt_fetch(struct excerpt *excerpt, struct outsized *outsized,
                                   struct page_input *input, bool checks_all, struct dq_error *err);

/* Turns codes of the whole into positions in `values`. False if one was not wanted. */
bool excerpt_recode(const struct excerpt *excerpt, uint32_t *codes, size_t count);

void excerpt_free(struct excerpt *excerpt);
