#include "model/export/export.h"
#include "tests/support/support.h"

#define BREAK "\u200b"

/* Of `count` open incidents that have `value` wherever a user's text can be. */
static json_t *message_with(const char *value, size_t count)
{
    struct dq_error err;
    struct news news = {
        .asset = value, .items = ARENA_NEW(test_arena(), struct news_item, count), .count = count};
    json_t *cause = json_pack("[{so so}]", "column", dq_json_from_text(value), "value",
                              dq_json_from_text(value));
    struct incident incident = {.id = 1,
                                .asset = value,
                                .kind = INCIDENT_ANOMALY,
                                .rule = value,
                                .first = value,
                                .detail = value,
                                .cause = arena_keep(test_arena(), cause)};
    for (size_t i = 0; i < count; i++)
        news.items[i] = (struct news_item){.event.incident = incident, .is_open = true};
    struct buffer text = {0};
    json_t *json = NULL;
    export_message(&text, &news, "/srv/dq/history.db");
    assert_ok(dq_json_parse(buffer_bytes(&text), &json, &err));
    assert_ptr_equal(strchr(buffer_text(&text), '\n'), text.data + text.size - 1);
    buffer_free(&text);
    return arena_keep(test_arena(), json);
}

static const char *member_with(const char *value, const char *key)
{
    return dq_json_text(dq_json_member(message_with(value, 1), key));
}

static void a_value_can_neither_ping_nor_link(void)
{
    static const char *const cases[][2] = {
        {"<!channel>", "&lt;!channel&gt;"},
        {"<@U1> &lt;", "&lt;@" BREAK "U1&gt; &amp;lt;"},
        {"@here", "@" BREAK "here"},
        {"#general ~town", "#" BREAK "general ~" BREAK "town"},
        {"[x](y)", "[x]" BREAK "(y)"},
        {"https://host", "https:" BREAK "/" BREAK "/host"},
        {"tel:555", "tel:" BREAK "555"},
        {"www.example.com", "www." BREAK "example." BREAK "com"},
        {"example\u3002com", "example\u3002" BREAK "com"},
        {"192.0.2.1", "192.0.2." BREAK "1"},
        {"\\\\host", "\\" BREAK "\\host"},
        {"x`y", "x'y"},
        {"x\nClosed", "x\\x0aClosed"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        const char *text = member_with(cases[i][0], "text"), *inert = cases[i][1];
        assert_lacks(text, cases[i][0]);
        assert_contains(text, test_printf("when %s = '%s'", inert, inert));
        assert_contains(text, "Look: `dqview status --history /srv/dq/history.db`");
    }
}

static void harmless_values_stay_as_they_are(void)
{
    static const char *const values[] = {"4.2.0", "amount|min", "2026-12-01T03:00", "Zürich 0.5%"};
    for (size_t i = 0; i < DQ_COUNT(values); i++)
        assert_contains(member_with(values[i], "text"), test_printf("= '%s'", values[i]));
}

static void the_command_survives_a_shell(void)
{
    static const char *const assets[] = {"it's $(x); y", "<!here>\n`x`", "-x"};
    for (size_t i = 0; i < DQ_COUNT(assets); i++)
        assert_contains(
            test_shell("dqview() { printf '[%%s]' \"$@\"; }; %s", member_with(assets[i], "look"))
                .out,
            test_printf("[%s]", assets[i]));
    assert_contains(member_with("a b", "text"), "`dqview status 'a b' --history /srv");
    assert_contains(member_with("-x", "text"), "history.db -- -x`");
}

static void a_message_is_bounded_and_says_what_it_leaves_out(void)
{
    char *wide = arena_printf(test_arena(), "%3000s", "");
    memset(wide, '&', strlen(wide));
    const char *const values[] = {"x", wide, test_printf("%149sééé", "")};
    for (size_t i = 0; i < DQ_COUNT(values); i++) {
        json_t *message = message_with(values[i], 500);
        const char *text = dq_json_text(dq_json_member(message, "text"));
        size_t told = json_array_size(dq_json_member(message, "events"));
        assert_true(strlen(text) <= MESSAGE_TEXT_LIMIT);
        assert_contains(text, "\nOpened: ");
        assert_contains(text, " more.\nLook: `dqview status");
        assert_lacks(text, "\\x");
        assert_true(told > 0 && told < 100);
        assert_int_equal(told + json_integer_value(dq_json_member(message, "left_out")), 500);
    }
}

TESTS(TEST(a_value_can_neither_ping_nor_link), TEST(harmless_values_stay_as_they_are),
      TEST(the_command_survives_a_shell), TEST(a_message_is_bounded_and_says_what_it_leaves_out))
