/* Includes run one way: a file includes only from its own folder and those before it here. */
#include <ftw.h>

#include "tests/support/support.h"

static const char *const layers[] = {
    "model/base/",
    "model/schema/",
    "model/run/",
    "model/watch/",
    "model/triage/",
    "model/export/",
    "db/",
    "engine/dqview.h",
    "engine/io/",
    "engine/batch/",
    "engine/expr/",
    "engine/formats/",
    "engine/sources/",
    "engine/rules/",
    "engine/execute/",
    "engine/dialects/",
    "engine/run/",
    "engine/workflows/",
    "engine/api/",
    "tui/widgets/",
    "tui/browser/",
    "tui/views/",
    "tui/actions/",
    "tui/commands/",
    "tui/main.c",
};

static struct buffer faults;
static size_t files_read;

/* Past the end for a path outside every layer. */
static size_t layer_of(const char *path)
{
    size_t layer = 0;
    while (layer < DQ_COUNT(layers) && strncmp(path, layers[layer], strlen(layers[layer])) != 0)
        layer++;
    return layer;
}

static void check_file(const char *path, const char *text)
{
    static const char directive[] = "#include \"";
    if (layer_of(path) == DQ_COUNT(layers))
        buffer_printf(&faults, "%s is in no layer\n", path);
    for (const char *at = text; (at = strstr(at, directive));) {
        at += strlen(directive);
        if (layer_of(at) > layer_of(path))
            buffer_printf(&faults, "%s includes %.*s\n", path, (int)strcspn(at, "\""), at);
    }
}

static int visit(const char *path, const struct stat *status, int kind)
{
    (void)status;
    const char *dot = strrchr(path, '.');
    if (kind == FTW_F && dot && (strcmp(dot, ".c") == 0 || strcmp(dot, ".h") == 0)) {
        check_file(path, test_read(path).data);
        files_read++;
    }
    return 0;
}

static void no_file_includes_a_later_layer(void)
{
    static const char *const folders[] = {"model", "db", "engine", "tui"};
    for (size_t i = 0; i < DQ_COUNT(folders); i++)
        assert_int_equal(ftw(folders[i], visit, 16), 0);
    assert_true(files_read > 100);
    assert_string_equal(arena_take_text(test_arena(), &faults), "");
}

static void an_include_against_the_order_is_found(void)
{
    faults = (struct buffer){0};
    check_file("engine/rules/a.c", "#include \"engine/expr/b.h\"\n#include \"engine/run/c.h\"\n");
    check_file("engine/loose.c", "");
    assert_string_equal(arena_take_text(test_arena(), &faults),
                        "engine/rules/a.c includes engine/run/c.h\n"
                        "engine/loose.c is in no layer\n");
}

TESTS(TEST(no_file_includes_a_later_layer), TEST(an_include_against_the_order_is_found))
