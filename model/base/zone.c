/* TZif files of version 2 and later (RFC 8536), with the POSIX rule that ends them. */
#include "model/base/zone.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/base/calendar.h"

enum { HOUR = 3600, FILE_LIMIT = 1 << 20, HEADER_SIZE = 44, LOCAL_TYPE_SIZE = 6 };

/* When the clock changes each year, on the clock that shows before the change. */
struct yearly_change {
    enum { BY_WEEKDAY, BY_DAY_WITHOUT_LEAP, BY_DAY } kind;
    int month, week, day;
    int32_t time;
};

struct zone {
    const int64_t *changes; /* ascending instants */
    const int32_t *offsets; /* [i] holds until changes[i] */
    size_t n_changes;
    /* From the last change on. */
    int32_t standard, summer;
    struct yearly_change starts, ends; /* if the two offsets differ */
};

/* --- The POSIX rule, such as CET-1CEST,M3.5.0,M10.5.0/3 */

static bool take(const char **text, char c)
{
    bool found = **text == c;
    *text += found;
    return found;
}

static bool take_number(const char **text, int least, int greatest, int *out)
{
    const char *start = *text;
    for (*out = 0; isdigit((unsigned char)**text) && *out <= greatest; ++*text)
        *out = *out * 10 + (**text - '0');
    return *text > start && *out >= least && *out <= greatest;
}

static bool take_abbreviation(const char **text)
{
    size_t size = **text == '<' ? strcspn(*text, ">") : strcspn(*text, "+-0123456789,\n");
    *text += size;
    take(text, '>');
    return size > 0;
}

static bool take_time(const char **text, int32_t *seconds)
{
    int sign = take(text, '-') ? -1 : 1, hours = 0, minutes = 0, rest = 0;
    take(text, '+');
    bool read = take_number(text, 0, 167, &hours) &&
                (!take(text, ':') || take_number(text, 0, 59, &minutes)) &&
                (!take(text, ':') || take_number(text, 0, 59, &rest));
    *seconds = sign * (hours * HOUR + minutes * 60 + rest);
    return read;
}

static bool take_change(const char **text, struct yearly_change *change)
{
    bool read = take(text, ',');
    change->kind = take(text, 'M') ? BY_WEEKDAY : take(text, 'J') ? BY_DAY_WITHOUT_LEAP : BY_DAY;
    if (change->kind == BY_WEEKDAY)
        read = read && take_number(text, 1, 12, &change->month) && take(text, '.') &&
               take_number(text, 1, 5, &change->week) && take(text, '.');
    read = read && take_number(text, 0, change->kind == BY_WEEKDAY ? 6 : 365, &change->day);
    change->time = 2 * HOUR;
    return read && (!take(text, '/') || take_time(text, &change->time));
}

/* The rule's offsets count west. */
static bool read_rule(const char *text, struct zone *zone)
{
    int32_t west = 0;
    if (!take(&text, '\n'))
        return false;
    if (take(&text, '\n'))
        return true;
    if (!take_abbreviation(&text) || !take_time(&text, &west))
        return false;
    zone->standard = zone->summer = -west;
    if (!take_abbreviation(&text))
        return take(&text, '\n');
    west -= HOUR;
    bool read = *text == ',' || take_time(&text, &west);
    zone->summer = -west;
    return read && take_change(&text, &zone->starts) && take_change(&text, &zone->ends);
}

static int64_t change_on_the_wall(const struct yearly_change *change, int64_t year)
{
    bool by_weekday = change->kind == BY_WEEKDAY;
    int64_t first = days_from_civil((struct civil_date){year, by_weekday ? change->month : 1, 1});
    int later = change->day;
    if (by_weekday) {
        int first_weekday = iso_weekday(first) % 7; /* Sunday is 0 */
        later = (change->day - first_weekday + 7) % 7 + 7 * (change->week - 1);
        later -= civil_date_exists((struct civil_date){year, change->month, later + 1}) ? 0 : 7;
    } else if (change->kind == BY_DAY_WITHOUT_LEAP) {
        later += (change->day >= 60 && civil_date_exists((struct civil_date){year, 2, 29})) - 1;
    }
    return (first + later) * SECONDS_PER_DAY + change->time;
}

static int32_t offset_by_rule(const struct zone *zone, int64_t utc_seconds)
{
    const int64_t calendar_cycle = 146097 * SECONDS_PER_DAY; /* 400 years, and whole weeks */
    if (zone->standard == zone->summer)
        return zone->standard;
    int64_t instant = utc_seconds % calendar_cycle;
    int64_t year = civil_from_days(floor_divide(instant + zone->standard, SECONDS_PER_DAY)).year;
    int64_t start = change_on_the_wall(&zone->starts, year) - zone->standard;
    int64_t end = change_on_the_wall(&zone->ends, year) - zone->summer;
    bool summer =
        start < end ? instant >= start && instant < end : instant >= start || instant < end;
    return summer ? zone->summer : zone->standard;
}

/* --- The file */

struct header {
    size_t changes, local_types, block_size;
};

static int64_t big_endian(const char *data, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)data[i];
    return (int64_t)value;
}

/* Checks too that the block of data after the header is there. */
static bool take_header(struct bytes *file, size_t time_size, struct header *out)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, CHANGES, LOCAL_TYPES, CHARACTERS, COUNTS };
    char header[HEADER_SIZE];
    if (!bytes_take(file, header, sizeof header) || memcmp(header, "TZif", 4) != 0 ||
        header[4] < '2')
        return false;
    size_t count[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        count[i] = (size_t)big_endian(header + 20 + 4 * i, 4);
    *out = (struct header){count[CHANGES], count[LOCAL_TYPES],
                           count[CHANGES] * (time_size + 1) + count[LOCAL_TYPES] * LOCAL_TYPE_SIZE +
                               count[CHARACTERS] + count[LEAPS] * (time_size + 4) +
                               count[STANDARD_FLAGS] + count[UT_FLAGS]};
    return out->local_types > 0 && out->block_size <= file->size;
}

/* `file` has a NUL after it. */
static dq_status read_zone(struct arena *arena, struct bytes file, struct zone *zone,
                           struct dq_error *err)
{
    struct header header;
    if (!take_header(&file, 4, &header) || !bytes_skip(&file, header.block_size) ||
        !take_header(&file, 8, &header))
        return dq_fail(err, "it is no TZif file of version 2 or later");
    int64_t *changes = ARENA_NEW(arena, int64_t, header.changes);
    int32_t *offsets = ARENA_NEW(arena, int32_t, header.changes + 1);
    if (!changes || !offsets)
        return dq_no_memory(err);
    const char *indexes = file.data + 8 * header.changes, *local_types = indexes + header.changes;
    offsets[0] = (int32_t)big_endian(local_types, 4);
    for (size_t i = 0; i < header.changes; i++) {
        size_t index = (uint8_t)indexes[i];
        if (index >= header.local_types)
            return dq_fail(err, "its file is damaged");
        changes[i] = big_endian(file.data + 8 * i, 8);
        offsets[i + 1] = (int32_t)big_endian(local_types + LOCAL_TYPE_SIZE * index, 4);
    }
    *zone = (struct zone){.changes = changes, .offsets = offsets, .n_changes = header.changes};
    zone->standard = zone->summer = offsets[header.changes];
    return read_rule(file.data + header.block_size, zone) ? DQ_OK
                                                          : dq_fail(err, "its file is damaged");
}

static bool read_fixed_offset(const char *name, int32_t *offset)
{
    if (strcmp(name, "UTC") == 0)
        return true;
    return (*name == '+' || *name == '-') && take_time(&name, offset) && !*name &&
           abs(*offset) < SECONDS_PER_DAY;
}

/* The system's file, else the one in `zoneinfo` beside this program or library, where the wheel
 * keeps its own. NULL if memory runs out. */
static const char *zone_path(struct arena *arena, const char *name)
{
    static const char usual[] = "/usr/share/zoneinfo";
    const char *chosen = getenv("TZDIR");
    const char *path = arena_printf(arena, "%s/%s", chosen && *chosen ? chosen : usual, name);
    Dl_info own;
    if (!path || access(path, R_OK) == 0 || !dladdr(usual, &own) || !strchr(own.dli_fname, '/'))
        return path;
    int folder = (int)(strrchr(own.dli_fname, '/') - own.dli_fname);
    return arena_printf(arena, "%.*s/zoneinfo/%s", folder, own.dli_fname, name);
}

/* What lies past FILE_LIMIT is left out, so such a file reads as damaged. */
static dq_status read_file(const char *path, struct buffer *out, struct dq_error *err)
{
    char block[4096];
    FILE *file = fopen(path, "re");
    while (file && !feof(file) && !ferror(file) && out->size < FILE_LIMIT && !out->failed)
        buffer_append(out, block, fread(block, 1, sizeof block, file));
    dq_status rc = file && !ferror(file) ? buffer_status(out, err) : dq_fail_errno(err, "%s", path);
    if (file)
        fclose(file);
    return rc;
}

dq_status zone_load(struct arena *arena, const char *name, const struct zone **out,
                    struct dq_error *err)
{
    struct zone *zone = ARENA_NEW(arena, struct zone, 1);
    if (!zone)
        return dq_no_memory(err);
    *out = zone;
    if (read_fixed_offset(name, &zone->standard)) {
        zone->summer = zone->standard;
        return DQ_OK;
    }
    const char *path = zone_path(arena, name);
    if (!path)
        return dq_no_memory(err);
    /* A name comes from a data file, and must not lead out of the folder. */
    if (strchr(name, '.') || access(path, R_OK) != 0)
        return dq_fail(err, "unknown time zone '%s'", name);
    struct buffer file = {0};
    dq_status rc = read_file(path, &file, err);
    if (rc == DQ_OK)
        rc = read_zone(arena, (struct bytes){buffer_text(&file), file.size}, zone, err);
    buffer_free(&file);
    if (rc == DQ_OK || rc == DQ_NO_MEMORY)
        return rc;
    dq_error_prefix(err, "cannot read the time zone '%s'", name);
    return DQ_INVALID;
}

int32_t zone_offset(const struct zone *zone, int64_t utc_seconds)
{
    if (zone->n_changes == 0 || utc_seconds >= zone->changes[zone->n_changes - 1])
        return offset_by_rule(zone, utc_seconds);
    size_t low = 0, high = zone->n_changes - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (zone->changes[middle] <= utc_seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return zone->offsets[low];
}

int zone_resolve(const struct zone *zone, int64_t wall_seconds, int64_t *utc_seconds)
{
    int32_t before = zone_offset(zone, wall_seconds - SECONDS_PER_DAY);
    int32_t after = zone_offset(zone, wall_seconds + SECONDS_PER_DAY);
    bool by_before = zone_offset(zone, wall_seconds - before) == before;
    bool by_after = after != before && zone_offset(zone, wall_seconds - after) == after;
    *utc_seconds = wall_seconds - (by_after && !by_before ? after : before);
    return by_before + by_after;
}
