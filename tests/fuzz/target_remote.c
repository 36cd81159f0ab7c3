/* What reaching another machine reads: an address, the AWS files, and a bucket's listing. */
#include "engine/io/vfs/aws_files.h"
#include "engine/io/vfs/s3.h"
#include "tests/fuzz/targets.h"

bool fuzz_address(struct fuzz_input input)
{
    struct arena arena = {0};
    char *text = arena_copy(&arena, input.bytes.data, input.bytes.size);
    const char *shown = url_concealed(&arena, text);
    size_t size = strlen(text);
    bool is_address = path_is_url(text);
    fuzz_require(strlen(shown) <= size, "an address does not grow");
    fuzz_require(url_scheme_size(shown) == url_scheme_size(text), "an address keeps its scheme");
    url_was_cut(shown);
    url_conceal_in(text);
    fuzz_require(strlen(text) <= size, "a message does not grow");
    arena_free(&arena);
    return is_address;
}

bool fuzz_aws_file(struct fuzz_input input)
{
    struct dq_error err = {0};
    json_t *sections = json_object();
    bool is_accepted = fuzz_accepted(aws_file_parse(input.bytes, sections, &err), &err);
    json_decref(sections);
    return is_accepted;
}

bool fuzz_listing(struct fuzz_input input)
{
    static const char folder[] = "s3://b/t/";
    struct arena arena = {0};
    struct buffer keys = {0}, entries = {0};
    struct dq_error err = {0};
    const json_t *document = NULL;
    const char *next = NULL;
    dq_status rc = xml_parse(&arena, input.bytes, &document, &err);
    if (rc == DQ_OK)
        rc = s3_read_page(&arena, folder, xml_child(document, "L"), &keys, &next, &err);
    if (rc == DQ_OK)
        rc = s3_nest(&arena, &(struct s3_listing){folder, .is_deep = true}, &keys, &entries, &err);
    const struct vfs_entry *found = (const struct vfs_entry *)entries.data;
    for (size_t i = 0; i < entries.size / sizeof *found; i++) {
        fuzz_require(strncmp(found[i].path, folder, strlen(folder)) == 0 &&
                         strlen(found[i].path) > strlen(folder),
                     "an entry is inside its folder");
        fuzz_require(found[i].kind == ENTRY_FOLDER || (found[i].size >= 0 && *found[i].etag),
                     "a file has a size and an ETag");
    }
    buffer_free(&keys);
    buffer_free(&entries);
    arena_free(&arena);
    return fuzz_accepted(rc, &err);
}
