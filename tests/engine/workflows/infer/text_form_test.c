#include "engine/workflows/infer/text_form.h"

#include "engine/expr/regex.h"
#include "tests/support/support.h"

/* `texts` has a | between them. "" if they have no form. */
static const char *form_of(const char *texts)
{
    struct text_form form = {0};
    struct buffer pattern = {0};
    do {
        size_t size = strcspn(texts, "|");
        text_form_add(&form, (struct bytes){texts, size});
        texts += size;
    } while (*texts++);
    text_form_write(&pattern, &form);
    return arena_take_text(test_arena(), &pattern);
}

static void codes_have_a_form_and_prose_has_none(void)
{
    assert_string_equal(form_of("ORD-99998|ORD-99999"), "^[A-Z]+-[0-9]+$");
    assert_string_equal(form_of("01067|80331"), "^[0-9]{5}$");
    assert_string_equal(form_of("ATL|BOS|CLT|DEN|EWR|FLL|GSO|HOU"), "^[A-Z]{3}$");
    assert_string_equal(form_of("N14228|N3ALAA|N24AA"), "^[0-9A-Z]{4,7}$");
    assert_string_equal(form_of("a.b(1)|c.d(22)"), "^[a-z]+\\.[a-z]+\\([0-9]+\\)$");
    assert_string_equal(form_of("|ab"), "^[a-z]{0,4}$");
    assert_string_equal(form_of("left at the door|ring twice"), "");
    assert_string_equal(form_of("Köln|Bonn"), "");
    assert_string_equal(form_of("|"), "");
}

static bool matches(const char *pattern, struct bytes text)
{
    struct dq_error err;
    struct regex *regex = NULL;
    struct regex_matcher *matcher = regex_matcher_new();
    uint8_t found = 0;
    assert_ok(regex_compile(bytes_of(pattern), REGEX_RUST, REGEX_ANYWHERE, &regex, &err));
    assert_ok(regex_test(regex, matcher, &text, NULL, 1, &found, &err));
    regex_matcher_free(matcher);
    regex_free(regex);
    return found;
}

static void every_text_matches_its_form_however_it_was_merged(void)
{
    uint64_t seed = 1;
    int written = 0;
    for (int round = 0; round < 2000; round++) {
        char letters[3], texts[4][5];
        size_t sizes[4], count = 1 + test_random(&seed) % 4;
        struct text_form whole = {0}, halves[2] = {0};
        struct buffer pattern = {0}, merged = {0};
        for (size_t i = 0; i < sizeof letters; i++)
            letters[i] = (char)(' ' + test_random(&seed) % 95);
        for (size_t i = 0; i < count; i++) {
            sizes[i] = test_random(&seed) % 6;
            for (size_t at = 0; at < sizes[i]; at++)
                texts[i][at] = letters[test_random(&seed) % sizeof letters];
            text_form_add(&whole, (struct bytes){texts[i], sizes[i]});
            text_form_add(&halves[i % 2], (struct bytes){texts[i], sizes[i]});
        }
        text_form_merge(&halves[1], &halves[0]);
        bool has_form = text_form_write(&pattern, &whole);
        text_form_write(&merged, &halves[1]);
        assert_string_equal(buffer_text(&pattern), buffer_text(&merged));
        for (size_t i = 0; has_form && i < count; i++)
            assert_true(matches(buffer_text(&pattern), (struct bytes){texts[i], sizes[i]}));
        assert_false(has_form && matches(buffer_text(&pattern), bytes_of("é")));
        written += has_form;
        buffer_free(&pattern);
        buffer_free(&merged);
    }
    assert_true(written > 1500);
}

TESTS(TEST(codes_have_a_form_and_prose_has_none),
      TEST(every_text_matches_its_form_however_it_was_merged))
