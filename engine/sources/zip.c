#include "engine/sources/zip.h"

#include <endian.h>
#include <stdlib.h>
#include <strings.h>
#include <zip.h>

#include "engine/io/library.h"
#include "model/base/encodings.h"

#define LIBZIP_FUNCTIONS(X)                                                                        \
    X(zip_source_function_create)                                                                  \
    X(zip_source_seek_compute_offset)                                                              \
    X(zip_source_free)                                                                             \
    X(zip_open_from_source)                                                                        \
    X(zip_get_num_entries)                                                                         \
    X(zip_stat_index)                                                                              \
    X(zip_file_get_external_attributes)                                                            \
    X(zip_get_error)                                                                               \
    X(zip_fopen_index)                                                                             \
    X(zip_fread)                                                                                   \
    X(zip_file_get_error)                                                                          \
    X(zip_fclose)                                                                                  \
    X(zip_discard)

enum { ZIP_NAME_SIZE = 256 };

struct entry {
    char name[ZIP_NAME_SIZE]; /* without its folder */
    zip_stat_t about;
};

struct zip_member {
    struct {
        LIBZIP_FUNCTIONS(LIBRARY_MEMBER)
    } libzip;
    struct blob_reader reader;
    struct progress *progress;
    int64_t offset;
    zip_error_t seeking;
    dq_status status; /* of reading the blob, which has set `cause` */
    struct dq_error cause;
    zip_t *archive;
    zip_file_t *file;
    uint64_t n_files, size_read;
    struct entry files[2]; /* the first ones */
    bool is_document;
};

/* A file's own record, the end of an empty archive, or the start of a split one. */
bool zip_starts(struct bytes text)
{
    struct bytes mark = {text.data, DQ_MIN(text.size, 4)};
    return bytes_are(mark, "PK\3\4") || bytes_are(mark, "PK\5\6") || bytes_are(mark, "PK\7\10");
}

/* The blob, as libzip asks for it. */
static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    struct zip_member *zip = context;
    int64_t end = zip->reader.blob->size, offset = 0;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = (uint64_t)end};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        memcpy(data, (int[]){ZIP_ER_READ, 0}, 2 * sizeof(int));
        return 2 * sizeof(int);
    case ZIP_SOURCE_TELL:
        return zip->offset;
    case ZIP_SOURCE_SEEK:
        offset = zip->libzip.zip_source_seek_compute_offset((uint64_t)zip->offset, (uint64_t)end,
                                                            data, size, &zip->seeking);
        zip->offset = offset < 0 ? zip->offset : offset;
        return DQ_MIN(offset, 0);
    case ZIP_SOURCE_READ:
        size = DQ_MIN(size, (uint64_t)(end - zip->offset));
        if (zip->status == DQ_OK &&
            (zip->status = progress_check(zip->progress, &zip->cause)) == DQ_OK)
            zip->status = blob_read_at(&zip->reader, zip->offset, data, size, &zip->cause);
        zip->offset += (int64_t)size;
        return zip->status == DQ_OK ? (int64_t)size : -1;
    default:
        return 0;
    }
}

static dq_status fail(const struct zip_member *zip, const zip_error_t *error, struct dq_error *err)
{
    if (zip->status != DQ_OK) {
        *err = zip->cause;
        return zip->status;
    }
    if (error && error->zip_err == ZIP_ER_MEMORY)
        return dq_no_memory(err);
    if (zip->file)
        return dq_fail(err, "%s: %s: byte %lld: the zip data is damaged", zip->reader.blob->name,
                       zip->files->name, (long long)zip->offset);
    return dq_fail(err,
                   "%s: the zip archive is damaged, truncated or split, or something was "
                   "appended to it",
                   zip->reader.blob->name);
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
    return (!*name && entry->about.size == 0) || strncmp(name, "._", 2) == 0 ||
           strcmp(name, ".DS_Store") == 0 || strcasecmp(name, "Thumbs.db") == 0 ||
           strcasecmp(name, "desktop.ini") == 0;
}

/* Of Office, OpenDocument and Numbers. */
static bool marks_document(struct bytes path)
{
    return bytes_are(path, "[Content_Types].xml") || bytes_are(path, "mimetype") ||
           bytes_are(path, "Index/Document.iwa");
}

static uint64_t number_at(const char *record, size_t at, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, record + at, size);
    return le64toh(number);
}

/* Whether the last record ends the file, but for bsdtar's zeros, and is where it says that it is.
 * `tail` starts at `offset`. The fields are those of PKWARE's APPNOTE. */
static bool ends_in_place(struct bytes tail, uint64_t offset)
{
    enum { END = 22, LOCATOR = 20, END64 = 56 };
    size_t used = tail.size;
    while (used > 0 && tail.data[used - 1] == 0)
        used--;
    for (size_t at = tail.size - END; at < tail.size; at--) {
        const char *end = tail.data + at;
        size_t whole = at + END + number_at(end, 20, 2);
        if (memcmp(end, "PK\5\6", 4) != 0 || whole < used || whole > tail.size)
            continue;
        if (at >= LOCATOR && memcmp(end - LOCATOR, "PK\6\7", 4) == 0)
            return number_at(end - LOCATOR, 8, 8) + END64 + LOCATOR == offset + at;
        return number_at(end, 12, 4) + number_at(end, 16, 4) == offset + at;
    }
    return false;
}

/* libzip would read one of two joined archives, and drop the other's rows. Its own strict mode
 * does too, and refuses what `zip -` writes. */
static dq_status refuse_appendage(struct zip_member *zip, struct dq_error *err)
{
    int64_t size = zip->reader.blob->size, start = DQ_MAX(size - 2 * (int64_t)UINT16_MAX, 0);
    struct bytes tail = {malloc((size_t)(size - start)), (size_t)(size - start)};
    dq_status rc = tail.data ? blob_read_at(&zip->reader, start, (char *)tail.data, tail.size, err)
                             : dq_no_memory(err);
    if (rc == DQ_OK && !ends_in_place(tail, (uint64_t)start))
        rc = fail(zip, NULL, err);
    free((char *)tail.data);
    return rc;
}

static dq_status read_directory(struct zip_member *zip, struct dq_error *err)
{
    zip_error_t error = {0};
    zip_source_t *source = zip->libzip.zip_source_function_create(serve, zip, &error);
    if (source && !(zip->archive = zip->libzip.zip_open_from_source(source, ZIP_RDONLY, &error)))
        zip->libzip.zip_source_free(source);
    if (!zip->archive)
        return fail(zip, &error, err);
    for (int64_t i = 0; i < zip->libzip.zip_get_num_entries(zip->archive, 0); i++) {
        struct entry entry;
        if (zip->libzip.zip_stat_index(zip->archive, (uint64_t)i, ZIP_FL_ENC_RAW, &entry.about) !=
            0)
            return fail(zip, zip->libzip.zip_get_error(zip->archive), err);
        copy_name(bytes_of(entry.about.name), entry.name);
        zip->is_document |= marks_document(bytes_of(entry.about.name));
        if (!is_clutter(&entry) && zip->n_files++ < DQ_COUNT(zip->files))
            zip->files[zip->n_files - 1] = entry;
    }
    return DQ_OK;
}

static const char *method_name(uint64_t method)
{
    static const char *const names[] = {[9] = "Deflate64", [12] = "bzip2", [14] = "LZMA",
                                        [93] = "zstd",     [95] = "xz",    [98] = "PPMd"};
    return method < DQ_COUNT(names) && names[method] ? names[method] : "a rare method";
}

static dq_status require_one_file(const struct zip_member *zip, struct dq_error *err)
{
    const char *name = zip->reader.blob->name;
    const struct entry *file = zip->files;
    uint32_t attributes = 0;
    if (zip->is_document)
        return dq_fail(err, "%s: the file is a workbook or a document; save the sheet as CSV",
                       name);
    if (zip->n_files == 0)
        return dq_fail(err, "%s: the zip archive holds no file of data", name);
    if (zip->n_files > 1)
        return dq_fail(err, "%s: the zip archive holds %llu files (%s, %s%s); unpack it first",
                       name, (unsigned long long)zip->n_files, file[0].name, file[1].name,
                       zip->n_files > 2 ? ", ..." : "");
    if (file->about.encryption_method != ZIP_EM_NONE)
        return dq_fail(err, "%s: %s is encrypted; unpack it first", name, file->name);
    zip->libzip.zip_file_get_external_attributes(zip->archive, file->about.index, 0, NULL,
                                                 &attributes);
    if (S_ISLNK(attributes >> 16))
        return dq_fail(err, "%s: %s is a link, without the data", name, file->name);
    if (file->about.comp_method != ZIP_CM_STORE && file->about.comp_method != ZIP_CM_DEFLATE)
        return dq_fail(err, "%s: %s is compressed with %s, not deflated; unpack it first", name,
                       file->name, method_name(file->about.comp_method));
    return DQ_OK;
}

dq_status zip_member_open(const struct blob *archive, struct progress *progress,
                          struct zip_member **out, struct dq_error *err)
{
    const struct library library = {(const char *const[]){"libzip.so.4", "libzip.so.5", NULL},
                                    (const char *const[]){LIBZIP_FUNCTIONS(LIBRARY_NAME) NULL},
                                    "unpack it first, or install libzip (Debian: libzip4)"};
    struct zip_member *zip = *out = calloc(1, sizeof *zip);
    if (!zip)
        return dq_no_memory(err);
    zip->reader.blob = archive;
    zip->progress = progress;
    if (library_load(&library, &zip->libzip, err) != DQ_OK) {
        dq_error_prefix(err, "%s", archive->name);
        return DQ_INVALID;
    }
    blob_expect(archive, 0, archive->size);
    DQ_TRY(refuse_appendage(zip, err));
    DQ_TRY(read_directory(zip, err));
    DQ_TRY(require_one_file(zip, err));
    zip->file = zip->libzip.zip_fopen_index(zip->archive, zip->files->about.index, 0);
    return zip->file ? DQ_OK : fail(zip, zip->libzip.zip_get_error(zip->archive), err);
}

const char *zip_member_name(const struct zip_member *member)
{
    return member->files->name;
}

dq_status zip_member_read(struct zip_member *member, char *data, size_t room, ssize_t *got,
                          struct dq_error *err)
{
    uint64_t size = member->files->about.size;
    if ((*got = member->libzip.zip_fread(member->file, data, room)) < 0)
        return fail(member, member->libzip.zip_file_get_error(member->file), err);
    member->size_read += (uint64_t)*got;
    return (*got ? member->size_read <= size : member->size_read == size) ? DQ_OK
                                                                          : fail(member, NULL, err);
}

void zip_member_close(struct zip_member *member)
{
    if (!member)
        return;
    if (member->file)
        member->libzip.zip_fclose(member->file);
    if (member->archive)
        member->libzip.zip_discard(member->archive);
    blob_reader_close(&member->reader);
    free(member);
}
