/* A row's record is a head, its rank and its cells. A cell is its kind in a byte, and then a number
 * in 8 bytes, or a size in 4 and so many bytes. The rank is bytes that sort as the key does. It is
 * cut short, and mixes up the kinds within one column, which costs at worst some speed. */
#include "engine/workflows/materialize/staged_rows.h"

#include <stdlib.h>

enum {
    RANK_LIMIT = 1024,
    ROW_LIMIT = 1000000000, /* SQLite's own */
    TAIL_BYTES = 1 << 20,
    READING_MEMORY = 16 << 20, /* shared by the parts, within these bounds for each: */
    LEAST_BLOCK = 4 << 10,
    GREATEST_BLOCK = 128 << 10,
};

struct record_head {
    uint32_t size, rank_size; /* the first is of the whole record */
};

/* A record in memory, with the start of its rank as a number. */
struct record_place {
    uint64_t lead;
    const char *record;
};

struct part_span {
    size_t piece;
    int64_t start, end;
};

static struct record_head head_of(const char *record)
{
    struct record_head head;
    memcpy(&head, record, sizeof head);
    return head;
}

static struct bytes rank_of(const char *record)
{
    return (struct bytes){record + sizeof(struct record_head), head_of(record).rank_size};
}

static struct record_place place_of(const char *record)
{
    struct bytes rank = rank_of(record);
    uint64_t lead = 0;
    if (!bytes_take(&rank, &lead, sizeof lead))
        memcpy(&lead, rank.data, rank.size);
    return (struct record_place){__builtin_bswap64(lead), record};
}

/* Records of one rank are in the order of their addresses. */
static int place_order(const void *first, const void *second)
{
    const struct record_place *a = first, *b = second;
    if (a->lead != b->lead)
        return a->lead < b->lead ? -1 : 1;
    int order = bytes_compare(rank_of(a->record), rank_of(b->record));
    return order ? order : (a->record > b->record) - (a->record < b->record);
}

/* --- Writing */

static void put_rank(struct buffer *out, struct sqlite_cell cell)
{
    if (cell.kind == SQLITE_INTEGER || cell.kind == SQLITE_FLOAT) {
        bool runs_backward = cell.kind == SQLITE_FLOAT && cell.integer < 0;
        uint64_t flipped = runs_backward ? UINT64_MAX : UINT64_C(1) << 63;
        uint64_t bytes = __builtin_bswap64((uint64_t)cell.integer ^ flipped);
        buffer_append(out, &bytes, sizeof bytes);
    } else if (cell.kind != SQLITE_NULL) {
        buffer_append(out, cell.bytes.data, DQ_MIN(cell.bytes.size, (size_t)RANK_LIMIT));
        buffer_putc(out, 0);
    }
}

static inline void put_cell(struct buffer *out, struct sqlite_cell cell)
{
    buffer_putc(out, (char)cell.kind);
    if (cell.kind == SQLITE_INTEGER || cell.kind == SQLITE_FLOAT) {
        buffer_append(out, &cell.integer, sizeof cell.integer);
    } else if (cell.kind != SQLITE_NULL) {
        buffer_append(out, &(uint32_t){(uint32_t)cell.bytes.size}, sizeof(uint32_t));
        buffer_append(out, cell.bytes.data, cell.bytes.size);
    }
}

/* Returns where the record starts. */
static size_t begin_record(struct staged_part *part)
{
    size_t start = part->records.size;
    buffer_extend(&part->records, sizeof(struct record_head));
    buffer_extend(&part->places, sizeof(struct record_place));
    return start;
}

static dq_status end_record(struct staged_part *part, size_t start, size_t rank_size,
                            struct dq_error *err)
{
    size_t size = part->records.size - start;
    if (part->records.failed || part->places.failed || part->text.failed)
        return dq_no_memory(err);
    if (size > ROW_LIMIT)
        return dq_fail(err, "a row takes more than 1 GB, which SQLite cannot store");
    struct record_head head = {(uint32_t)size, (uint32_t)rank_size};
    memcpy(part->records.data + start, &head, sizeof head);
    return DQ_OK;
}

dq_status staged_part_add(struct staged_part *part, const struct staged_rows *staged,
                          const struct vector *columns, const uint32_t *rows, size_t count,
                          struct dq_error *err)
{
    struct buffer *out = &part->records;
    for (const uint32_t *row = rows; row < rows + count; row++) {
        size_t start = begin_record(part), rank_start = out->size;
        for (size_t i = 0; i < staged->n_key; i++)
            put_rank(out, sqlite_cell_of(&columns[staged->key[i]], *row, &part->text));
        size_t rank_size = DQ_MIN(out->size - rank_start, (size_t)RANK_LIMIT);
        out->size = rank_start + rank_size;
        for (size_t i = 0; i < staged->n_columns; i++)
            put_cell(out, sqlite_cell_of(&columns[i], *row, &part->text));
        DQ_TRY(end_record(part, start, rank_size, err));
    }
    return DQ_OK;
}

dq_status staged_part_add_result(struct staged_part *part, sqlite3_stmt *query,
                                 struct dq_error *err)
{
    size_t start = begin_record(part);
    for (int i = 0; i < sqlite3_column_count(query); i++) {
        struct sqlite_cell cell = {.kind = sqlite3_column_type(query, i)};
        if (cell.kind == SQLITE_INTEGER) {
            cell.integer = sqlite3_column_int64(query, i);
        } else if (cell.kind == SQLITE_FLOAT) {
            cell.real = sqlite3_column_double(query, i);
        } else if (cell.kind != SQLITE_NULL) {
            bool is_text = cell.kind == SQLITE_TEXT;
            cell.bytes.data = is_text ? (const void *)sqlite3_column_text(query, i)
                                      : sqlite3_column_blob(query, i);
            if (!cell.bytes.data && sqlite3_errcode(sqlite3_db_handle(query)) == SQLITE_NOMEM)
                return dq_no_memory(err);
            cell.bytes.size = (size_t)sqlite3_column_bytes(query, i);
        }
        put_cell(&part->records, cell);
    }
    return end_record(part, start, 0, err);
}

size_t staged_part_size(const struct staged_part *part)
{
    return part->records.size + part->places.size;
}

void staged_part_free(struct staged_part *part)
{
    buffer_free(&part->records);
    buffer_free(&part->places);
    buffer_free(&part->text);
}

static void sort_records(const char *record, struct record_place *places, size_t count)
{
    bool is_sorted = true;
    for (size_t i = 0; i < count; record += head_of(record).size, i++) {
        places[i] = place_of(record);
        is_sorted = is_sorted && (i == 0 || place_order(&places[i - 1], &places[i]) < 0);
    }
    if (!is_sorted)
        qsort(places, count, sizeof *places, place_order);
}

static int64_t staged_size(const struct staged_rows *staged)
{
    return staged->spool.size + (int64_t)staged->tail.size;
}

/* The spans stay in the order of their pieces. */
static dq_status add_span(struct staged_rows *staged, struct part_span span, struct dq_error *err)
{
    struct part_span *at = buffer_extend(&staged->spans, sizeof span);
    if (!at)
        return dq_no_memory(err);
    for (; (char *)at > staged->spans.data && at[-1].piece > span.piece; at--)
        at[0] = at[-1];
    *at = span;
    return DQ_OK;
}

static dq_status put_records(struct staged_rows *staged, const struct record_place *places,
                             size_t count, size_t piece, struct dq_error *err)
{
    enum { AHEAD = 8 };
    int64_t start = staged_size(staged);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(places[DQ_MIN(i + AHEAD, count - 1)].record);
        if (staged->tail.size >= TAIL_BYTES) {
            DQ_TRY(spool_append(&staged->spool, buffer_bytes(&staged->tail), err));
            staged->tail.size = 0;
        }
        buffer_append(&staged->tail, places[i].record, head_of(places[i].record).size);
    }
    DQ_TRY(buffer_status(&staged->tail, err));
    return add_span(staged, (struct part_span){piece, start, staged_size(staged)}, err);
}

dq_status staged_rows_take(struct staged_rows *staged, struct staged_part *part, size_t piece,
                           struct dq_error *err)
{
    struct record_place *places = (struct record_place *)part->places.data;
    size_t count = part->places.size / sizeof *places;
    if (count == 0)
        return DQ_OK;
    sort_records(part->records.data, places, count);
    pthread_mutex_lock(&staged->lock);
    dq_status rc = put_records(staged, places, count, piece, err);
    pthread_mutex_unlock(&staged->lock);
    part->records.size = part->places.size = 0;
    return rc;
}

void staged_rows_free(struct staged_rows *staged)
{
    spool_close(&staged->spool);
    buffer_free(&staged->tail);
    buffer_free(&staged->spans);
}

/* --- Reading */

/* The parts' blocks lie in their order, so that addresses settle ties here too. */
struct part_reader {
    struct record_place place; /* in the block: the whole record, or all that fits */
    int64_t at, end;           /* of that record, and of the part */
    char *block;
    size_t block_size, held; /* the latter from the record on */
};

static dq_status read_staged(const struct staged_rows *staged, int64_t at, char *out, size_t size,
                             struct dq_error *err)
{
    size_t spooled = DQ_MIN(size, (size_t)DQ_MAX(staged->spool.size - at, 0));
    if (spooled < size)
        memcpy(out + spooled, staged->tail.data + (at + (int64_t)spooled - staged->spool.size),
               size - spooled);
    return spooled > 0 ? spool_read_at(&staged->spool, at, out, spooled, err) : DQ_OK;
}

/* Moves past `size` bytes, to a record. */
static dq_status advance(const struct staged_rows *staged, struct part_reader *part, size_t size,
                         struct dq_error *err)
{
    if (part->held >= size + sizeof(struct record_head) &&
        part->held >= size + head_of(part->place.record + size).size) {
        part->held -= size;
        part->place = place_of(part->place.record + size);
        return DQ_OK;
    }
    part->held = DQ_MIN(part->block_size, (size_t)(part->end - part->at));
    DQ_TRY(read_staged(staged, part->at, part->block, part->held, err));
    part->place = place_of(part->block);
    return DQ_OK;
}

static void sift_down(struct part_reader **heap, size_t count, size_t at)
{
    struct part_reader *sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && place_order(&heap[child + 1]->place, &heap[child]->place) < 0;
        if (place_order(&sinking->place, &heap[child]->place) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static void take_cells(const char *record, struct sqlite_cell *cells, size_t count)
{
    const char *at = rank_of(record).data + rank_of(record).size;
    for (struct sqlite_cell *cell = cells; cell < cells + count; cell++) {
        cell->kind = (uint8_t)*at++;
        if (cell->kind == SQLITE_INTEGER || cell->kind == SQLITE_FLOAT) {
            memcpy(&cell->integer, at, sizeof cell->integer);
            at += sizeof cell->integer;
        } else if (cell->kind != SQLITE_NULL) {
            uint32_t size = 0;
            memcpy(&size, at, sizeof size);
            cell->bytes = (struct bytes){at + sizeof size, size};
            at += sizeof size + size;
        }
    }
}

static dq_status show_least(struct staged_reader *reader, struct dq_error *err)
{
    if (reader->n_parts == 0) {
        reader->cells = NULL;
        return DQ_OK;
    }
    const struct part_reader *part = reader->heap[0];
    const char *record = part->place.record;
    size_t size = head_of(record).size;
    if (size > part->held) {
        if (!buffer_reserve(&reader->long_row, size))
            return dq_no_memory(err);
        DQ_TRY(read_staged(reader->staged, part->at, reader->long_row.data, size, err));
        record = reader->long_row.data;
    }
    take_cells(record, reader->cells, reader->staged->n_columns);
    return DQ_OK;
}

dq_status staged_reader_open(struct staged_reader *reader, const struct staged_rows *staged,
                             struct dq_error *err)
{
    const struct part_span *spans = (const struct part_span *)staged->spans.data;
    size_t count = staged->spans.size / sizeof *spans, share = READING_MEMORY / DQ_MAX(count, 1);
    size_t block_size = DQ_MIN(DQ_MAX(share, (size_t)LEAST_BLOCK), (size_t)GREATEST_BLOCK);
    *reader = (struct staged_reader){.staged = staged, .n_parts = count};
    struct part_reader *parts = ARENA_NEW(&reader->arena, struct part_reader, count);
    char *blocks = arena_alloc_raw(&reader->arena, count, block_size);
    reader->heap = ARENA_NEW(&reader->arena, struct part_reader *, count);
    reader->cells = ARENA_NEW(&reader->arena, struct sqlite_cell, staged->n_columns);
    if (!parts || !blocks || !reader->heap || !reader->cells)
        return dq_no_memory(err);
    for (size_t i = count; i-- > 0;) {
        parts[i] = (struct part_reader){.at = spans[i].start,
                                        .end = spans[i].end,
                                        .block = blocks + i * block_size,
                                        .block_size = block_size};
        DQ_TRY(advance(staged, &parts[i], 0, err));
        reader->heap[i] = &parts[i];
        sift_down(reader->heap, count, i);
    }
    return show_least(reader, err);
}

dq_status staged_reader_next(struct staged_reader *reader, struct dq_error *err)
{
    struct part_reader *part = reader->heap[0];
    size_t size = head_of(part->place.record).size;
    part->at += (int64_t)size;
    if (part->at < part->end)
        DQ_TRY(advance(reader->staged, part, size, err));
    else
        reader->heap[0] = reader->heap[--reader->n_parts];
    sift_down(reader->heap, reader->n_parts, 0);
    return show_least(reader, err);
}

void staged_reader_close(struct staged_reader *reader)
{
    arena_free(&reader->arena);
    buffer_free(&reader->long_row);
}
