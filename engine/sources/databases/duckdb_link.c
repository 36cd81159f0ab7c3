#include "engine/sources/databases/duckdb_link.h"

#include <dlfcn.h>
#include <glob.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/formats/arrow/arrow_export.h"
#include "engine/formats/arrow/arrow_stream.h"
#include "engine/formats/arrow/arrow_vector.h"
#include "engine/io/files.h"
#include "engine/io/library.h"

#define ENTRY "duckdb_adbc_init"
#define MODULE "_duckdb.cpython-3"
#define ADVICE                                                                                     \
    "`pip install duckdb` in the active virtual environment, or get libduckdb 1.5 or later "       \
    "(duckdb.org, conda-forge) and name its libduckdb.so in $DQVIEW_DUCKDB_LIBRARY"

/* --- The library. Python's duckdb package has the same entry, and is likely what wrote the file.
 */

static bool is_module(const char *path)
{
    return strncmp(path_name(path), MODULE, strlen(MODULE)) == 0;
}

static int find_loaded_module(struct dl_phdr_info *object, size_t size, void *out)
{
    (void)size;
    if (is_module(object->dlpi_name))
        *(const char **)out = object->dlpi_name;
    return 0;
}

static const char *find_installed_module(struct arena *arena, const char *prefix)
{
    glob_t found;
    const char *pattern =
        prefix ? arena_printf(arena, "%s/lib/python3*/site-packages/" MODULE "*.so", prefix) : NULL;
    return pattern && glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : NULL;
}

static const char *named_folder(const char *variable)
{
    const char *folder = getenv(variable);
    return folder && *folder == '/' ? folder : NULL;
}

static dq_status list_files(struct arena *arena, const char **files, struct dq_error *err)
{
    const char *named = getenv("DQVIEW_DUCKDB_LIBRARY"), *conda = named_folder("CONDA_PREFIX"),
               *venv = named_folder("VIRTUAL_ENV");
    if (named && *named) {
        *files = named;
        return DQ_OK;
    }
    dl_iterate_phdr(find_loaded_module, files);
    *files = *files ? *files : find_installed_module(arena, venv ? venv : conda);
    files += *files != NULL;
    *files++ = "libduckdb.so";
    if (conda && !(*files = arena_printf(arena, "%s/lib/libduckdb.so", conda)))
        return dq_no_memory(err);
    return DQ_OK;
}

/* The package calls no Python on this way in, but loads only where Python's symbols are. */
static void load_python_for(const char *module)
{
    char name[64];
    const char *minor = path_name(module) + strlen(MODULE);
    snprintf(name, sizeof name, "libpython3.%.*s.so.1.0", (int)strcspn(minor, "-"), minor);
    if (!dlsym(RTLD_DEFAULT, "Py_Initialize"))
        dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
}

/* Both libcs would keep their thread-specific values in the same slots, so the second is made to
 * start far above the keys of the first. It is harmless otherwise where there is one thread. */
static bool make_namespace(Lmid_t *out)
{
    int (*create_key)(pthread_key_t * key, void (*release)(void *)) = NULL;
    void *libc = dlmopen(LM_ID_NEWLM, LIBC_SO, RTLD_LAZY);
    void *function = libc ? dlsym(libc, "pthread_key_create") : NULL;
    memcpy(&create_key, &function, sizeof function);
    for (int i = 0; create_key && i < PTHREAD_KEYS_MAX / 2; i++)
        create_key(&(pthread_key_t){0}, NULL);
    return libc && dlinfo(libc, RTLD_DI_LMID, out) == 0;
}

/* conda's build needs a newer libstdc++ than the system's. Where this process has that already, it
 * loads only in a namespace of its own. */
static dq_status load_entry(struct arena *arena, adbc_entry **out, struct dq_error *err)
{
    const char *files[4] = {0};
    DQ_TRY(list_files(arena, files, err));
    if (is_module(files[0]))
        load_python_for(files[0]);
    dq_status rc = library_load(
        &(struct library){files, (const char *const[]){ENTRY, NULL}, ADVICE}, out, err);
    Lmid_t own = 0;
    if (rc == DQ_OK || !make_namespace(&own))
        return rc;
    for (const char **file = files; rc != DQ_OK && *file; file++) {
        void *handle = dlmopen(own, *file, RTLD_LAZY);
        void *entry = handle ? dlsym(handle, ENTRY) : NULL;
        memcpy(out, &entry, sizeof entry);
        rc = entry ? DQ_OK : rc;
    }
    return rc;
}

/* --- Statements */

/* After its first line, a message quotes the statement, which is ours. */
static dq_status check(struct duckdb_link *link, adbc_code code, struct dq_error *err)
{
    const char *message = link->error.message ? link->error.message : "DuckDB failed";
    link->error = (struct adbc_error){0};
    return code == 0 ? DQ_OK : dq_fail(err, "%.*s", (int)strcspn(message, "\n"), message);
}

static dq_status bind_text(struct duckdb_link *link, struct adbc_handle *statement,
                           const char *text, struct dq_error *err)
{
    const struct field field = {"value", {.id = TYPE_STRING}};
    const struct type table = {.id = TYPE_STRUCT, .fields = &field, .n_fields = 1};
    const struct bytes bytes = bytes_of(text);
    const struct vector value = {.type = &field.type, .length = 1, .texts = &bytes};
    struct ArrowSchema *schema = ARENA_NEW(&link->arena, struct ArrowSchema, 1);
    struct ArrowArray *array = ARENA_NEW(&link->arena, struct ArrowArray, 1);
    if (check_texts(&bytes, 1, err) != DQ_OK)
        return dq_fail(err, "the query or its partition is not UTF-8");
    if (!schema || !array || !arrow_export_schema("", &table, schema) ||
        !arrow_export_array(&(struct vector){.type = &table, .length = 1, .children = &value},
                            array))
        return dq_no_memory(err);
    return check(link, link->driver.statement_bind(statement, array, schema, &link->error), err);
}

dq_status duckdb_link_run(struct duckdb_link *link, const char *sql, const char *value,
                          struct ArrowArrayStream *out, struct dq_error *err)
{
    const struct adbc_driver *driver = &link->driver;
    struct adbc_handle statement = {0};
    if (!sql)
        return dq_no_memory(err);
    DQ_TRY(check(link, driver->statement_new(&link->connection, &statement, &link->error), err));
    DQ_TRY(check(link, driver->statement_set_query(&statement, sql, &link->error), err));
    if (value)
        DQ_TRY(bind_text(link, &statement, value, err));
    return check(link, driver->statement_execute(&statement, out, NULL, &link->error), err);
}

static dq_status add_rows(struct arena *arena, const struct layout *layout,
                          const struct ArrowArray *array, json_t *rows, struct dq_error *err)
{
    struct vector table;
    DQ_TRY(arrow_to_vector(&(struct arrow_converter){.arena = arena, .err = err},
                           (struct arrow_slice){layout, array, 0, (size_t)array->length, NULL},
                           &table));
    for (size_t i = 0; i < table.length; i++) {
        json_t *row = json_array();
        for (size_t column = 0; column < layout->n_children; column++)
            dq_json_collect(&row, vector_to_json(&table.children[column], i));
        DQ_TRY(dq_json_push(rows, row, err));
    }
    return DQ_OK;
}

dq_status duckdb_link_rows(struct duckdb_link *link, const char *sql, const char *value,
                           json_t **out, struct dq_error *err)
{
    struct ArrowArrayStream result = {0};
    struct arrow_stream stream = {.from = &result};
    struct source columns = {0};
    *out = json_array();
    DQ_TRY(duckdb_link_run(link, sql, value, &result, err));
    DQ_TRY(arrow_stream_describe(&stream, &columns, err));
    for (struct ArrowArray array;;) {
        DQ_TRY(arrow_stream_next(&stream, &array, err));
        if (!array.release)
            return DQ_OK;
        DQ_TRY(add_rows(&link->arena, &stream.layout, &array, *out, err));
    }
}

/* --- Opening */

/* One thread keeps memory small, and a sum of floats the same from run to run. */
static dq_status open_database(struct duckdb_link *link, const struct duckdb_setting *setting,
                               struct dq_error *err)
{
    const struct adbc_driver *driver = &link->driver;
    const char *const options[][2] = {
        {"path", setting->path},
        {"access_mode", "READ_ONLY"},
        {"threads", "1"},
        {"memory_limit", arena_printf(&link->arena, "%zu bytes", setting->memory)},
        {"temp_directory", setting->scratch},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
        {"enable_external_access", "false"},
    };
    link->database = (struct adbc_handle){0};
    DQ_TRY(check(link, driver->database_new(&link->database, &link->error), err));
    for (size_t i = 0; i < DQ_COUNT(options); i++) {
        if (!options[i][1])
            return dq_no_memory(err);
        adbc_code code = driver->database_set_option(&link->database, options[i][0], options[i][1],
                                                     &link->error);
        DQ_TRY(check(link, code, err));
    }
    return check(link, driver->database_init(&link->database, &link->error), err);
}

static dq_status wait_for_writer(struct duckdb_link *link, const struct duckdb_setting *setting,
                                 struct dq_error *err)
{
    struct patience patience = setting->patience;
    for (int tries = 0;;) {
        dq_status rc = open_database(link, setting, err);
        if (rc == DQ_INVALID && strstr(err->message, "with version number"))
            dq_error_prefix(err, "it needs a libduckdb as new as the DuckDB that wrote it, named "
                                 "in $DQVIEW_DUCKDB_LIBRARY");
        if (rc != DQ_INVALID || !strstr(err->message, "Could not set lock"))
            return rc;
        link->driver.database_release(&link->database, &link->error);
        for (int naps = 0; naps < 10; naps++) {
            if (patience_wait(&patience, tries++))
                continue;
            dq_error_set(err,
                         "a writer still has it open after %lld s, and DuckDB lets nobody read "
                         "meanwhile; close that connection, or open it read-only",
                         (long long)patience.seconds);
            return DQ_IO;
        }
    }
}

/* Before 1.5, ADBC took an error in mid-stream for the end of the rows. */
static dq_status check_version(struct duckdb_link *link, struct dq_error *err)
{
    json_t *rows = NULL;
    DQ_TRY(duckdb_link_rows(link, "SELECT library_version FROM system.main.pragma_version()", NULL,
                            &rows, err));
    const char *version = dq_json_text(json_array_get(json_array_get(rows, 0), 0));
    if (version && strverscmp(version, "v1.5") >= 0)
        return DQ_OK;
    return dq_fail(err, "libduckdb %s is too old; " ADVICE, version ? version : "");
}

dq_status duckdb_link_open(struct duckdb_link *link, const struct duckdb_setting *setting,
                           struct dq_error *err)
{
    const struct adbc_driver *driver = &link->driver;
    adbc_entry *entry = NULL;
    json_t *rows = NULL;
    DQ_TRY(load_entry(&link->arena, &entry, err));
    DQ_TRY(check(link, entry(ADBC_VERSION, &link->driver, &link->error), err));
    DQ_TRY(wait_for_writer(link, setting, err));
    DQ_TRY(check(link, driver->connection_new(&link->connection, &link->error), err));
    DQ_TRY(check(link, driver->connection_init(&link->connection, &link->database, &link->error),
                 err));
    DQ_TRY(check_version(link, err));
    /* A query gives the same rows on every machine. A build without ICU knows no other zone. */
    dq_status rc = duckdb_link_rows(link, "SET TimeZone = 'UTC'", NULL, &rows, err);
    DQ_TRY(rc == DQ_INVALID ? DQ_OK : rc);
    return duckdb_link_rows(link, "SET lock_configuration = true", NULL, &rows, err);
}
