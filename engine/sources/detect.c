#include "engine/formats/reader.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

#include "engine/io/files.h"
#include "engine/io/sqlite_link.h"
#include "engine/sources/fingerprint.h"
#include "engine/sources/listing.h"

enum { SNIFF_SIZE = 512 };

struct format {
    const char *name;
    const char *magic;      /* what its content starts with */
    const char *extensions; /* each between spaces; they count where the content tells nothing */
    source_opener *open_file;
    text_opener *open_text;
    const char *advice; /* for one that is not read */
};

enum { FORMAT_CSV, FORMAT_JSON, FORMAT_PARQUET, FORMAT_SQLITE };

#define SAVE_AS "save it as Parquet, CSV or JSON Lines"

static const struct format formats[] = {
    [FORMAT_CSV] = {"CSV", NULL, " csv tsv ", .open_text = csv_open},
    [FORMAT_JSON] = {"JSON", NULL, " json jsonl ndjson ", .open_text = jsonl_open},
    [FORMAT_PARQUET] = {"Parquet", "PAR1", " parquet parq pq ", .open_file = parquet_open},
    [FORMAT_SQLITE] = {"SQLite", "SQLite format 3", " sqlite sqlite3 db ",
                       .open_file = sqlite_open},
    {"Parquet", "PARE", .open_file = parquet_open},
    {"UTF-16 text, not UTF-8", "\xFF\xFE", .advice = "set the option 'encoding' to utf-16"},
    {"UTF-16 text, not UTF-8", "\xFE\xFF", .advice = "set the option 'encoding' to utf-16"},
    {"a workbook or a zip archive", "PK\x03\x04", .advice = "save the sheet as CSV, or unpack it"},
    {"an Excel workbook", "\xD0\xCF\x11\xE0", .advice = "save the sheet as CSV"},
    {"compressed with Zstandard", "\x28\xB5\x2F\xFD", .advice = "pipe it through `zstd -dc`"},
    {"compressed with bzip2", "BZh", .advice = "pipe it through `bzip2 -dc`"},
    {"compressed with xz", "\xFD\x37zXZ", .advice = "pipe it through `xz -dc`"},
    {"an Arrow or Feather file", "ARROW1", .advice = SAVE_AS},
    {"an ORC file", "ORC", .advice = SAVE_AS},
    {"an Avro file", "Obj\x01", .advice = SAVE_AS},
};

/* A header may well start with PARENT or ORCID, so magic counts only beside other such bytes. */
static const struct format *format_by_magic(struct bytes start)
{
    bool binary = false;
    for (size_t i = 0; i < start.size; i++)
        binary |= (uint8_t)start.data[i] < ' ' && !isspace((uint8_t)start.data[i]);
    for (size_t i = 0; i < DQ_COUNT(formats) && binary; i++) {
        const char *magic = formats[i].magic;
        if (magic && strncmp(start.data, magic, strlen(magic)) == 0)
            return &formats[i];
    }
    return NULL;
}

static bool starts_as_json(struct bytes start)
{
    const char *const blanks = " \t\r\n";
    const char *first = start.data + byte_order_mark_size(start);
    first += strspn(first, blanks);
    if (*first != '{' && *first != '[')
        return false;
    char second = first[1 + strspn(first + 1, blanks)];
    return *first == '{' ? second == '"' || second == '}' : second == '{' || second == ']';
}

static const struct format *format_by_name(const char *path)
{
    size_t end = strlen(path);
    if (end > 3 && strcasecmp(path + end - 3, ".gz") == 0)
        end -= 3;
    const char *dot = memrchr(path, '.', end);
    size_t size = dot ? end - (size_t)(dot - path) - 1 : 0;
    char word[12] = " ";
    if (size == 0 || size > sizeof word - 3)
        return NULL;
    memcpy(word + 1, dot + 1, size);
    word[size + 1] = ' ';
    for (size_t i = 0; i < DQ_COUNT(formats); i++) {
        if (formats[i].extensions && strcasestr(formats[i].extensions, word))
            return &formats[i];
    }
    return NULL;
}

/* NULL if the content does not tell. */
static dq_status format_by_content(const struct input *input, const struct format **out,
                                   struct dq_error *err)
{
    struct window window = {.input = input, .step = SNIFF_SIZE};
    window_seek(&window, 0, input->size);
    dq_status rc = window_slide(&window, 0, 1, err);
    struct bytes start = buffer_bytes(&window.text);
    *out = rc == DQ_OK ? format_by_magic(start) : NULL;
    if (rc == DQ_OK && !*out && starts_as_json(start))
        *out = &formats[FORMAT_JSON];
    window_close(&window);
    return rc;
}

bool file_is_sqlite(const char *path)
{
    return !path_is_standard_input(path) && sqlite_kind_of(path) != NOT_SQLITE;
}

/* The format of a regular file that is read where it is, whatever the encoding; else NULL. */
static const struct format *format_in_place(const char *path)
{
    struct stat about;
    struct dq_error ignored;
    const struct format *format = NULL;
    if (file_is_sqlite(path))
        return &formats[FORMAT_SQLITE];
    if (path_is_standard_input(path) || stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
        format_by_content(&(struct input){.name = path, .size = about.st_size}, &format,
                          &ignored) != DQ_OK)
        return NULL;
    return format && format->open_file ? format : NULL;
}

static dq_status choose_format(const struct input *input, const struct format **out,
                               struct dq_error *err)
{
    if (input->size == 0)
        return dq_fail(err, "%s: the file is empty (0 bytes)", input->name);
    DQ_TRY(format_by_content(input, out, err));
    if (!*out && !(*out = format_by_name(input->name)))
        *out = &formats[FORMAT_CSV];
    if ((*out)->advice)
        return dq_fail(err, "%s: the file is %s; %s", input->name, (*out)->name, (*out)->advice);
    return DQ_OK;
}

/* Parquet is opened by a path, which the spool has if it holds nothing else. */
static dq_status open_spooled(const struct format *format, const struct input *input,
                              const struct source_request *request, struct arena *arena,
                              struct source **out, struct dq_error *err)
{
    if (format->open_file != parquet_open || request->location.n_paths > 1 ||
        source_can_be_read_again(request))
        return dq_fail(err, "%s: %s is read only from a plain file", input->name, format->name);
    const char *path = arena_printf(arena, "/dev/fd/%d", input->spool->fd);
    DQ_TRY(path ? DQ_OK : dq_no_memory(err));
    dq_status rc = format->open_file(path, request, out, err);
    if (rc == DQ_INVALID)
        dq_error_prefix(err, "%s", input->name);
    return rc;
}

dq_status format_open(const char *path, const struct source_request *request, struct arena *arena,
                      struct spool *spool, struct source **out, bool *has_fixed_columns,
                      struct dq_error *err)
{
    const struct format *format = format_in_place(path);
    struct input *input = ARENA_NEW(arena, struct input, 1);
    if (!input)
        return dq_no_memory(err);
    if (!format) {
        DQ_TRY(
            input_prepare(path, request->location.encoding, spool, request->progress, input, err));
        DQ_TRY(choose_format(input, &format, err));
    }
    if ((request->location.table || request->location.query) && format != &formats[FORMAT_SQLITE])
        return dq_fail(err, "%s: a table was named, but the file is %s, not SQLite", path,
                       format->name);
    *has_fixed_columns = format != &formats[FORMAT_JSON];
    if (format->open_text)
        return format->open_text(input, request, out, err);
    if (input->spool)
        return open_spooled(format, input, request, arena, out, err);
    return format->open_file(path, request, out, err);
}
