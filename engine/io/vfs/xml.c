#include "engine/io/vfs/xml.h"

#include <expat.h>
#include <limits.h>

#include "engine/io/library.h"

#define EXPAT_FUNCTIONS(X)                                                                         \
    X(XML_ParserCreate)                                                                            \
    X(XML_SetUserData)                                                                             \
    X(XML_SetElementHandler)                                                                       \
    X(XML_SetCharacterDataHandler)                                                                 \
    X(XML_Parse)                                                                                   \
    X(XML_GetErrorCode)                                                                            \
    X(XML_ParserFree)

enum { XML_DEPTH_LIMIT = 16 };

struct tree {
    json_t *open[XML_DEPTH_LIMIT]; /* the document, and the elements that have begun */
    size_t depth;
    struct buffer text;
    bool is_too_deep;
};

static bool has_failed(const struct tree *tree)
{
    return tree->is_too_deep || tree->text.failed;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)name, (void)attributes;
    struct tree *tree = context;
    tree->is_too_deep |= tree->depth + 1 == XML_DEPTH_LIMIT;
    if (!has_failed(tree))
        tree->text.failed = !(tree->open[++tree->depth] = json_object());
    tree->text.size = 0;
}

static void on_text(void *context, const char *text, int size)
{
    buffer_append(&((struct tree *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    struct tree *tree = context;
    if (has_failed(tree))
        return;
    json_t *element = tree->open[tree->depth--], *parent = tree->open[tree->depth];
    if (json_object_size(element) == 0) {
        json_decref(element);
        element = dq_json_from_bytes(buffer_bytes(&tree->text));
    }
    if (!json_object_get(parent, name))
        json_object_set_new(parent, name, json_array());
    tree->text.failed = json_array_append_new(json_object_get(parent, name), element) != 0;
}

dq_status xml_parse(struct arena *arena, struct bytes text, const json_t **out,
                    struct dq_error *err)
{
    const struct library library = {(const char *const[]){"libexpat.so.1", NULL},
                                    (const char *const[]){EXPAT_FUNCTIONS(LIBRARY_NAME) NULL},
                                    "install Expat (Debian: libexpat1)"};
    struct {
        EXPAT_FUNCTIONS(LIBRARY_MEMBER)
    } expat;
    DQ_TRY(library_load(&library, &expat, err));
    struct tree tree = {.open = {arena_keep(arena, json_object())}};
    XML_Parser parser = tree.open[0] ? expat.XML_ParserCreate(NULL) : NULL;
    if (!parser)
        return dq_no_memory(err);
    expat.XML_SetUserData(parser, &tree);
    expat.XML_SetElementHandler(parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(parser, on_text);
    bool is_sound = expat.XML_Parse(parser, text.data, (int)DQ_MIN(text.size, INT_MAX), true);
    bool lacks_memory = tree.text.failed || expat.XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY;
    expat.XML_ParserFree(parser);
    for (size_t i = 1; i <= tree.depth; i++)
        json_decref(tree.open[i]);
    buffer_free(&tree.text);
    *out = tree.open[0];
    if (lacks_memory)
        return dq_no_memory(err);
    return is_sound && !tree.is_too_deep ? DQ_OK : dq_fail(err, "the server's answer is not S3's");
}

const json_t *xml_child(const json_t *element, const char *name)
{
    return json_array_get(json_object_get(element, name), 0);
}

const char *xml_text(const json_t *element, const char *name)
{
    const char *text = dq_json_text(xml_child(element, name));
    return text ? text : "";
}
