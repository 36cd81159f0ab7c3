/* Every link of the manual leads to a file and a heading, and so does each page that the code
 * cites.
 */
#include <ctype.h>
#include <glob.h>
#include <unistd.h>

#include "tests/support/support.h"

/* As GitHub makes it of a heading. */
static const char *anchor_of(const char *heading)
{
    const char *anchor = "";
    for (heading += strspn(heading, "# "); *heading && *heading != '\n'; heading++) {
        if (isalnum((uint8_t)*heading) || strchr(" -_", *heading))
            anchor = test_printf("%s%c", anchor, *heading == ' ' ? '-' : tolower(*heading));
    }
    return anchor;
}

static bool has_anchor(const char *text, const char *anchor)
{
    bool in_code = false;
    for (const char *line = text; line; line = strchr(line + 1, '\n')) {
        const char *start = line + (*line == '\n');
        in_code ^= strncmp(start, "```", 3) == 0;
        if (!in_code && *start == '#' && strcmp(anchor_of(start), anchor) == 0)
            return true;
    }
    return false;
}

static bool leads_somewhere(const char *page, const char *link)
{
    const char *slash = strrchr(page, '/'), *anchor = strchr(link, '#');
    const char *file = anchor == link ? page
                                      : test_printf("%.*s%.*s", slash ? (int)(slash + 1 - page) : 0,
                                                    page, (int)strcspn(link, "#"), link);
    return access(file, F_OK) == 0 && (!anchor || has_anchor(test_read(file).data, anchor + 1));
}

static void the_manual_links_to_what_is_there(void)
{
    glob_t found;
    assert_int_equal(glob("{*.md,docs/*.md,examples/*/*.md}", GLOB_BRACE, NULL, &found), 0);
    const char *broken = "";
    size_t links = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *page = found.gl_pathv[i];
        for (const char *at = test_read(page).data; (at = strstr(at, "](")); at++, links++) {
            const char *link = test_printf("%.*s", (int)strcspn(at + 2, ")"), at + 2);
            if (!strstr(link, "://") && !leads_somewhere(page, link))
                broken = test_printf("%s%s: %s\n", broken, page, link);
        }
    }
    globfree(&found);
    assert_true(links >= 100);
    assert_string_equal(broken, "");
}

static void the_code_cites_what_is_there(void)
{
    const char *cited =
        test_shell("cd \"$ROOT\" && grep -rIohE 'docs/[a-z-]+[.]md(#[a-z-]+)?' Makefile model db "
                   "engine tui python tests examples | sort -u")
            .out;
    assert_contains(cited, "docs/json.md\n");
    for (; *cited; cited = strchr(cited, '\n') + 1) {
        const char *link = test_printf("%.*s", (int)strcspn(cited, "\n"), cited);
        if (!leads_somewhere("Makefile", link))
            fail_with(link, __FILE__, __LINE__);
    }
}

static void a_broken_link_is_noticed(void)
{
    const char *page = test_write("a.md", "# `sql` rules, and more\n```sh\n# comment\n```\n");
    assert_true(leads_somewhere(page, "#sql-rules-and-more"));
    assert_true(leads_somewhere(test_path("b.md"), "a.md#sql-rules-and-more"));
    assert_false(leads_somewhere(page, "#sql-rules"));
    assert_false(leads_somewhere(page, "a.md#comment"));
    assert_false(leads_somewhere(page, "b.md"));
}

TESTS(TEST(the_manual_links_to_what_is_there), TEST(the_code_cites_what_is_there),
      TEST(a_broken_link_is_noticed))
