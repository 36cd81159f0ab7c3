#include "engine/sources/delta/deletion_vector.h"

#include <endian.h>
#include <roaring/roaring.h>
#include <zlib.h>

#include "engine/sources/delta/paths.h"
#include "model/base/members.h"

enum {
    FILE_FORMAT = 1,
    BITMAP_MAGIC = 1681511377,
    UUID_SIZE = 16,
    UUID_DIGITS = 20, /* in Z85 */
};

#define DAMAGED "it is damaged"

static json_int_t number_of(const json_t *descriptor, const char *key)
{
    const json_t *number = json_object_get(descriptor, key);
    return json_is_integer(number) ? json_integer_value(number) : -1;
}

bool deletions_are_same(const json_t *a, const json_t *b)
{
    return text_equal(member_text(a, "storageType"), member_text(b, "storageType")) &&
           text_equal(member_text(a, "pathOrInlineDv"), member_text(b, "pathOrInlineDv")) &&
           number_of(a, "offset") == number_of(b, "offset");
}

void deletions_describe(struct buffer *out, const json_t *descriptor)
{
    dq_json_write(out, json_object_get(descriptor, "storageType"), DQ_JSON_COMPACT);
    dq_json_write(out, json_object_get(descriptor, "pathOrInlineDv"), DQ_JSON_COMPACT);
    buffer_printf(out, "@%lld", number_of(descriptor, "offset"));
}

static bool z85_decode(struct buffer *out, const char *text)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 ".-:+=^!/*?&<>()[]{}@%$#";
    while (*text) {
        uint64_t word = 0;
        for (int i = 0; i < 5; i++) {
            const char *digit = *text ? strchr(digits, *text++) : NULL;
            if (!digit)
                return false;
            word = word * 85 + (uint64_t)(digit - digits);
        }
        if (word > UINT32_MAX)
            return false;
        buffer_append(out, &(uint32_t){htobe32((uint32_t)word)}, sizeof(uint32_t));
    }
    return true;
}

/* `coded` is a folder, if any, and then a UUID. */
static bool name_file(struct buffer *path, const char *root, const char *coded)
{
    struct buffer uuid = {0};
    size_t folder = strlen(coded) - DQ_MIN(strlen(coded), (size_t)UUID_DIGITS);
    bool is_named = z85_decode(&uuid, coded + folder) && uuid.size == UUID_SIZE;
    buffer_printf(path, "%s/%.*s%sdeletion_vector_", root, (int)folder, coded, folder ? "/" : "");
    for (size_t i = 0; i < uuid.size; i++)
        buffer_printf(path, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                      (uint8_t)uuid.data[i]);
    buffer_puts(path, ".bin");
    path->failed |= uuid.failed;
    buffer_free(&uuid);
    return is_named;
}

/* Its size, then its bytes, then their checksum. */
static dq_status read_framed(struct blob_reader *reader, int64_t offset, size_t size,
                             struct buffer *out, struct dq_error *err)
{
    const struct blob *blob = reader->blob;
    uint32_t stored_size = 0, checksum = 0;
    uint8_t format = 0;
    int64_t framed = (int64_t)(sizeof stored_size + size + sizeof checksum);
    if (offset > blob->size - framed)
        return dq_fail(err, "%s: the file is too short to hold it", blob->name);
    char *bitmap = buffer_extend(out, size);
    if (!bitmap)
        return dq_no_memory(err);
    blob_expect(blob, offset, framed);
    DQ_TRY(blob_read_at(reader, 0, &format, 1, err));
    if (format != FILE_FORMAT)
        return dq_fail(err, "%s: dqview does not read format %d of such files", blob->name, format);
    DQ_TRY(blob_read_at(reader, offset, &stored_size, sizeof stored_size, err));
    offset += (int64_t)sizeof stored_size;
    DQ_TRY(blob_read_at(reader, offset, bitmap, size, err));
    DQ_TRY(blob_read_at(reader, offset + (int64_t)size, &checksum, sizeof checksum, err));
    if (be32toh(stored_size) != size)
        return dq_fail(err, "%s: its size is not the one in the log", blob->name);
    if (be32toh(checksum) != crc32_z(0, (const Bytef *)bitmap, size))
        return dq_fail(err, "%s: its checksum is wrong", blob->name);
    return DQ_OK;
}

static dq_status read_stored(struct vfs *vfs, struct arena *arena, const char *path,
                             const json_t *descriptor, struct buffer *out, struct dq_error *err)
{
    struct vfs_entry entry;
    struct blob blob;
    DQ_TRY(vfs_look(vfs, arena, path, &entry, err));
    if (entry.kind != ENTRY_FILE)
        return dq_fail(err, "%s: the file is gone, as after a VACUUM", path);
    DQ_TRY(vfs_blob(vfs, &entry, &blob, err));
    struct blob_reader reader = {.blob = &blob};
    dq_status rc = read_framed(&reader, DQ_MAX(number_of(descriptor, "offset"), 1),
                               (size_t)number_of(descriptor, "sizeInBytes"), out, err);
    blob_reader_close(&reader);
    return rc;
}

static dq_status load_file(struct vfs *vfs, const char *root, bool is_relative,
                           const json_t *descriptor, struct buffer *out, struct dq_error *err)
{
    const char *place = member_text(descriptor, "pathOrInlineDv");
    struct arena arena = {0};
    struct buffer text = {0};
    bool is_named = !is_relative || name_file(&text, root, place);
    if (!is_relative)
        delta_path_resolve(&text, root, place);
    const char *path = arena_take_text(&arena, &text);
    dq_status rc = !path      ? dq_no_memory(err)
                   : is_named ? delta_path_check(root, path, err)
                              : dq_fail(err, "the name of its file is damaged");
    if (rc == DQ_OK)
        rc = read_stored(vfs, &arena, path, descriptor, out, err);
    arena_free(&arena);
    return rc;
}

dq_status deletions_load(struct vfs *vfs, const char *root, const json_t *descriptor,
                         struct deletions *out, struct dq_error *err)
{
    const char *kind = member_text(descriptor, "storageType");
    const char *place = member_text(descriptor, "pathOrInlineDv");
    json_int_t size = number_of(descriptor, "sizeInBytes");
    *out = (struct deletions){.count = number_of(descriptor, "cardinality")};
    if (!kind || !place || size < 1 || size > INT32_MAX || out->count < 0)
        return dq_fail(err, "the log does not describe it in full");
    if (strcmp(kind, "u") == 0 || strcmp(kind, "p") == 0)
        return load_file(vfs, root, *kind == 'u', descriptor, &out->bitmap, err);
    if (strcmp(kind, "i") != 0)
        return dq_fail(err, "dqview does not know the storage type '%s'", kind);
    bool is_decoded = z85_decode(&out->bitmap, place);
    DQ_TRY(buffer_status(&out->bitmap, err));
    if (!is_decoded || out->bitmap.size < (size_t)size)
        return dq_fail(err, DAMAGED);
    out->bitmap.size = (size_t)size; /* it was padded to whole words */
    return DQ_OK;
}

/* libroaring checks no container's content, so only its plain walk is used, and that is watched. */
struct unpacking {
    struct buffer *bits;
    int64_t rows, next, left;
    const char *fault;
};

static bool take_row(uint32_t row, void *context)
{
    struct unpacking *unpacking = context;
    struct buffer *bits = unpacking->bits;
    if (row < unpacking->next || row >= unpacking->rows || unpacking->left == 0) {
        unpacking->fault = row < unpacking->next    ? DAMAGED
                           : row >= unpacking->rows ? "it names a row that the file does not have"
                                                    : "it has more rows than the log says";
        return false;
    }
    size_t more = row / 8 + 1 - bits->size;
    char *added = buffer_extend(bits, more);
    if (!added)
        return false;
    memset(added, 0, more);
    ((uint8_t *)bits->data)[row / 8] |= (uint8_t)(1U << row % 8);
    unpacking->next = (int64_t)row + 1;
    unpacking->left--;
    return true;
}

/* The size of the bitmap that starts `stored`; 0 if it is damaged. The library would take a
 * negative number of containers, and print what it finds wrong while it deserializes. */
static size_t measure(struct bytes stored)
{
    struct bytes head = stored;
    uint32_t words[2];
    if (!bytes_take(&head, words, sizeof words) ||
        (le32toh(words[0]) == SERIAL_COOKIE_NO_RUNCONTAINER && le32toh(words[1]) > 1U << 16))
        return 0;
    return roaring_bitmap_portable_deserialize_size(stored.data, stored.size);
}

/* One bitmap holds the rows that share their upper 32 bits. */
static dq_status unpack_bucket(struct bytes *stored, struct unpacking *unpacking,
                               struct dq_error *err)
{
    uint32_t upper = 0;
    size_t size = bytes_take(stored, &upper, sizeof upper) ? measure(*stored) : 0;
    if (size == 0)
        return dq_fail(err, DAMAGED);
    if (upper != 0)
        return dq_fail(err, "it names a row past the limit of 2^32 in a file");
    roaring_bitmap_t *bitmap = roaring_bitmap_portable_deserialize_safe(stored->data, size);
    if (!bitmap)
        return dq_no_memory(err);
    roaring_iterate(bitmap, take_row, unpacking);
    roaring_bitmap_free(bitmap);
    bytes_skip(stored, size);
    return unpacking->fault ? dq_fail(err, "%s", unpacking->fault)
                            : buffer_status(unpacking->bits, err);
}

dq_status deletions_unpack(const struct deletions *deletions, int64_t rows, struct buffer *bits,
                           struct dq_error *err)
{
    struct bytes stored = buffer_bytes(&deletions->bitmap);
    struct unpacking unpacking = {bits, rows, .left = deletions->count};
    uint32_t magic = 0;
    uint64_t buckets = 0;
    if (stored.size == 0)
        return DQ_OK;
    if (!bytes_take(&stored, &magic, sizeof magic) || le32toh(magic) != BITMAP_MAGIC ||
        !bytes_take(&stored, &buckets, sizeof buckets))
        return dq_fail(err, "it is no portable Roaring bitmap");
    for (uint64_t i = 0; i < le64toh(buckets); i++)
        DQ_TRY(unpack_bucket(&stored, &unpacking, err));
    return unpacking.left == 0 ? DQ_OK : dq_fail(err, "it has fewer rows than the log says");
}
