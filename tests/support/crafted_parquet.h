/* Parquet files of one leaf, put together byte by byte. */
#pragma once

#include "engine/formats/parquet/format.h"
#include "model/schema/type.h"
#include "tests/support/support.h"

#define BYTES(literal)                                                                             \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

struct node {
    const char *name;
    enum repetition repetition;
    int n_children;
    int logical;
    int converted; /* 0: none */
};

struct page {
    int entries;
    struct bytes body;
    enum encoding encoding;
    enum page_kind kind;
    int plain_size; /* 0: that of the body */
    bool old_levels;
    int checksum;
};

struct file {
    struct node nodes[TYPE_DEPTH_LIMIT + 2];
    enum physical physical;
    enum codec codec;
    int64_t rows, entries; /* entries 0: those of the pages */
    struct page pages[8];
    bool encrypted;
};

/* Writes crafted.parquet and returns its path. A file is of INT32 unless it names another type. */
const char *craft(struct file file);
