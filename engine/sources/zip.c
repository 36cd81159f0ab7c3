#include "engine/sources/zip.h"

#include <stdlib.h>
#include <strings.h>

#include "model/base/encodings.h"

/* The records' marks and fixed sizes. The places of their fields are those of PKWARE's APPNOTE. */
#define LOCAL_MARK "PK\3\4"
#define ENTRY_MARK "PK\1\2"
#define END_MARK "PK\5\6"
#define END64_MARK "PK\6\6"
#define LOCATOR_MARK "PK\6\7"
#define SPLIT_MARK "PK\7\10"

enum { MARK = 4, LOCAL = 30, ENTRY = 46, END = 22, END64 = 56, LOCATOR = 20 };
enum { STORED = 0, DEFLATED = 8, IS_ENCRYPTED = 1, ZIP64_FIELD = 1 };
enum { SCRATCH = ENTRY + 2 * UINT16_MAX };

struct entry {
    char name[ZIP_NAME_SIZE];
    uint64_t flags, method, crc, size, stored_size, offset;
    bool is_link;
};

struct archive {
    struct blob_reader reader;
    const char *name;
    uint64_t directory, directory_end, n_entries;
    uint64_t n_files;
    struct entry files[2]; /* the first ones */
    bool is_document;
    char scratch[SCRATCH];
};

static uint64_t number_at(const char *record, size_t at, size_t size)
{
    uint64_t number = 0;
    while (size-- > 0)
        number = number << 8 | (uint8_t)record[at + size];
    return number;
}

static bool has_mark(const char *record, const char *mark)
{
    return memcmp(record, mark, MARK) == 0;
}

bool zip_starts(struct bytes text)
{
    return text.size >= MARK && (has_mark(text.data, LOCAL_MARK) || has_mark(text.data, END_MARK) ||
                                 has_mark(text.data, SPLIT_MARK));
}

static dq_status fail_damaged(const struct archive *zip, uint64_t offset, struct dq_error *err)
{
    return dq_fail(err, "%s: byte %llu: the zip archive is damaged, or several were joined",
                   zip->name, (unsigned long long)offset);
}

/* Into the scratch. It must have that mark, and lie before `end`. */
static dq_status read_record(struct archive *zip, uint64_t offset, size_t size, uint64_t end,
                             const char *mark, struct dq_error *err)
{
    if (offset > end || size > end - offset)
        return fail_damaged(zip, end, err);
    DQ_TRY(blob_read_at(&zip->reader, (int64_t)offset, zip->scratch, size, err));
    return has_mark(zip->scratch, mark) ? DQ_OK : fail_damaged(zip, offset, err);
}

/* The last record, after whose comment only zeros follow: bsdtar fills a block with them. */
static const char *find_end(struct bytes tail)
{
    size_t used = tail.size;
    while (used > 0 && tail.data[used - 1] == 0)
        used--;
    for (size_t end = tail.size; end >= END; end--) {
        const char *record = tail.data + end - END;
        size_t whole = end + number_at(record, 20, 2);
        if (has_mark(record, END_MARK) && whole >= used && whole <= tail.size)
            return record;
    }
    return NULL;
}

/* Offsets count from the archive's start, so they show whether the file starts there too. */
static dq_status find_directory(struct archive *zip, struct dq_error *err)
{
    int64_t file_size = zip->reader.blob->size, tail = DQ_MAX(file_size - SCRATCH, 0);
    DQ_TRY(blob_read_at(&zip->reader, tail, zip->scratch, (size_t)(file_size - tail), err));
    const char *record = find_end((struct bytes){zip->scratch, (size_t)(file_size - tail)});
    if (!record)
        return dq_fail(err,
                       "%s: byte %lld: the zip archive does not end here; it is truncated or "
                       "split, or something was appended to it",
                       zip->name, (long long)file_size);
    uint64_t end = (uint64_t)(tail + (record - zip->scratch)), size = number_at(record, 12, 4);
    zip->n_entries = number_at(record, 10, 2);
    zip->directory = number_at(record, 16, 4);
    if (record - zip->scratch >= LOCATOR && has_mark(record - LOCATOR, LOCATOR_MARK)) {
        uint64_t locator = end - LOCATOR;
        end = number_at(record - LOCATOR, 8, 8);
        DQ_TRY(read_record(zip, end, END64, locator, END64_MARK, err));
        if (number_at(zip->scratch, 4, 8) != locator - end - 12)
            return fail_damaged(zip, end, err);
        zip->n_entries = number_at(zip->scratch, 32, 8);
        size = number_at(zip->scratch, 40, 8);
        zip->directory = number_at(zip->scratch, 48, 8);
    }
    zip->directory_end = end;
    return size <= end && zip->directory == end - size ? DQ_OK : fail_damaged(zip, end, err);
}

/* A number that does not fit 32 bits is in a field of its own, in this order. */
static void widen(struct entry *entry, struct bytes fields)
{
    uint64_t *const numbers[] = {&entry->size, &entry->stored_size, &entry->offset};
    for (char head[4]; bytes_take(&fields, head, sizeof head);) {
        struct bytes field = {fields.data, DQ_MIN(number_at(head, 2, 2), fields.size)};
        bytes_skip(&fields, field.size);
        for (size_t i = 0; number_at(head, 0, 2) == ZIP64_FIELD && i < DQ_COUNT(numbers); i++) {
            char wide[8];
            if (*numbers[i] == UINT32_MAX && bytes_take(&field, wide, sizeof wide))
                *numbers[i] = number_at(wide, 0, sizeof wide);
        }
    }
}

/* A long name keeps its end, which tells the format. Old archivers write no UTF-8. */
static void copy_name(struct bytes path, char out[ZIP_NAME_SIZE])
{
    size_t size = 0;
    while (size < DQ_MIN(path.size, ZIP_NAME_SIZE - 1) && path.data[path.size - size - 1] != '/' &&
           path.data[path.size - size - 1] != '\\')
        size++;
    memcpy(out, path.data + path.size - size, size);
    out[size] = '\0';
    for (size_t at = 0; (at += utf8_valid_prefix((struct bytes){out + at, size - at})) < size;)
        out[at] = '_';
    for (size_t at = 0; at < size; at++) {
        if ((uint8_t)out[at] < ' ')
            out[at] = '_';
    }
}

/* A folder, or what Finder and Explorer keep in one. */
static bool is_clutter(const struct entry *entry)
{
    const char *name = entry->name;
    return (!*name && entry->size == 0) || strncmp(name, "._", 2) == 0 ||
           strcmp(name, ".DS_Store") == 0 || strcasecmp(name, "Thumbs.db") == 0 ||
           strcasecmp(name, "desktop.ini") == 0;
}

/* Of Office, OpenDocument and Numbers. */
static bool marks_document(struct bytes path)
{
    return bytes_are(path, "[Content_Types].xml") || bytes_are(path, "mimetype") ||
           bytes_are(path, "Index/Document.iwa");
}

/* Moves `*offset` past the entry. */
static dq_status read_entry(struct archive *zip, uint64_t *offset, struct dq_error *err)
{
    const char *record = zip->scratch;
    DQ_TRY(read_record(zip, *offset, ENTRY, zip->directory_end, ENTRY_MARK, err));
    struct bytes path = {record + ENTRY, number_at(record, 28, 2)};
    struct bytes fields = {path.data + path.size, number_at(record, 30, 2)};
    size_t size = ENTRY + path.size + fields.size;
    DQ_TRY(read_record(zip, *offset, size, zip->directory_end, ENTRY_MARK, err));
    *offset += size + number_at(record, 32, 2);
    struct entry entry = {.flags = number_at(record, 8, 2),
                          .method = number_at(record, 10, 2),
                          .crc = number_at(record, 16, 4),
                          .stored_size = number_at(record, 20, 4),
                          .size = number_at(record, 24, 4),
                          .is_link = S_ISLNK(number_at(record, 40, 2)),
                          .offset = number_at(record, 42, 4)};
    widen(&entry, fields);
    copy_name(path, entry.name);
    zip->is_document |= marks_document(path);
    if (!is_clutter(&entry) && zip->n_files++ < DQ_COUNT(zip->files))
        zip->files[zip->n_files - 1] = entry;
    return DQ_OK;
}

static dq_status read_directory(struct archive *zip, struct progress *progress,
                                struct dq_error *err)
{
    DQ_TRY(find_directory(zip, err));
    uint64_t offset = zip->directory;
    blob_expect(zip->reader.blob, (int64_t)offset, (int64_t)(zip->directory_end - offset));
    for (uint64_t i = 0; i < zip->n_entries; i++) {
        DQ_TRY(progress_check(progress, err));
        DQ_TRY(read_entry(zip, &offset, err));
    }
    return offset == zip->directory_end ? DQ_OK : fail_damaged(zip, offset, err);
}

static const char *method_name(uint64_t method)
{
    static const char *const names[] = {[9] = "Deflate64", [12] = "bzip2", [14] = "LZMA",
                                        [93] = "zstd",     [95] = "xz",    [98] = "PPMd"};
    return method < DQ_COUNT(names) && names[method] ? names[method] : "a rare method";
}

static dq_status require_one_file(const struct archive *zip, struct dq_error *err)
{
    const struct entry *file = zip->files;
    if (zip->is_document)
        return dq_fail(err, "%s: the file is a workbook or a document; save the sheet as CSV",
                       zip->name);
    if (zip->n_files == 0)
        return dq_fail(err, "%s: the zip archive holds no file of data", zip->name);
    if (zip->n_files > 1)
        return dq_fail(err, "%s: the zip archive holds %llu files (%s, %s%s); unpack it first",
                       zip->name, (unsigned long long)zip->n_files, file[0].name, file[1].name,
                       zip->n_files > 2 ? ", ..." : "");
    if (file->flags & IS_ENCRYPTED)
        return dq_fail(err, "%s: %s is encrypted; unpack it first", zip->name, file->name);
    if (file->is_link)
        return dq_fail(err, "%s: %s is a link, without the data", zip->name, file->name);
    if (file->method != STORED && file->method != DEFLATED)
        return dq_fail(err, "%s: %s is compressed with %s, not deflated; unpack it first",
                       zip->name, file->name, method_name(file->method));
    return DQ_OK;
}

/* The sizes before the data may be zeros, with a descriptor after it. The directory's are whole. */
static dq_status find_member(struct archive *zip, struct progress *progress, struct zip_member *out,
                             struct dq_error *err)
{
    const struct entry *file = zip->files;
    DQ_TRY(read_directory(zip, progress, err));
    DQ_TRY(require_one_file(zip, err));
    DQ_TRY(read_record(zip, file->offset, LOCAL, zip->directory, LOCAL_MARK, err));
    uint64_t start =
        file->offset + LOCAL + number_at(zip->scratch, 26, 2) + number_at(zip->scratch, 28, 2);
    if (start > zip->directory || file->stored_size > zip->directory - start)
        return fail_damaged(zip, file->offset, err);
    *out = (struct zip_member){.start = (int64_t)start,
                               .end = (int64_t)(start + file->stored_size),
                               .is_deflated = file->method == DEFLATED,
                               .size = file->size,
                               .crc = (uint32_t)file->crc};
    memcpy(out->name, file->name, sizeof out->name);
    return DQ_OK;
}

dq_status zip_find_member(const struct blob *archive, struct progress *progress,
                          struct zip_member *out, struct dq_error *err)
{
    struct archive *zip = calloc(1, sizeof *zip);
    if (!zip)
        return dq_no_memory(err);
    zip->reader.blob = archive;
    zip->name = archive->name;
    dq_status rc = find_member(zip, progress, out, err);
    blob_reader_close(&zip->reader);
    free(zip);
    return rc;
}
