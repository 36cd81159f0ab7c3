#include "model/base/url.h"

#include "tests/support/support.h"

static void an_address_loses_its_secrets_and_nothing_else(void)
{
    static const char *const cases[][2] = {
        {"/data/a:b@c?x=1", NULL},
        {"s3://lake/what?.csv", NULL},
        {"s3://lake/user=a@b.example/t=10:00/x.csv", NULL},
        {"s3://KEY:se/cret@lake/x.csv", "s3://lake/x.csv"},
        {"https://h.example:8443/pkg@1.0/x.csv", NULL},
        {"https://h.example/export?format=csv&gid=0", NULL},
        {"https://TOKEN@h.example/x.csv", "https://h.example/x.csv"},
        {"HTTPS://me:p@ss@h.example/x.csv", "HTTPS://h.example/x.csv"},
        {"https://h.example/x.csv?X-Amz-Signature=ab&X-Amz-Date=1", "https://h.example/x.csv?*"},
        {"https://h.example/x?sig=ab&format=csv", "https://h.example/x?format=csv&*"},
        {"https://h.example/x?format=csv&t", "https://h.example/x?format=csv&*"},
        {"https://h.example/x#key=ab", "https://h.example/x"},
        {"postgresql://me@db:5432/shop?sslmode=require", NULL},
        {"postgresql://[::1]:5432/shop", NULL},
        {"postgresql://a:1,b:2/shop", NULL},
        {"postgresql://db/shop?user=me@corp", NULL},
        {"postgresql://me:pw@db:5432/shop", "postgresql://me@db:5432/shop"},
        {"postgres://me:12/3@x#@db/shop", "postgres://me@db/shop"},
        {"postgres://me:12?x@db/shop?user=a@b", "postgres://me@db/shop?user=a@b"},
        {"postgres://me:p w@db/shop", "postgres://me@db/shop"},
        {"postgresql+psycopg2://me:p/w@db/shop", "postgresql+psycopg2://me@db/shop"},
        {"postgresql://db/shop?password=pw", "postgresql://db/shop"},
        {"postgresql://db/shop?pass%77ord=pw&sslmode=require&sslpassword=x",
         "postgresql://db/shop?sslmode=require"},
    };
    for (size_t i = 0; i < DQ_COUNT(cases); i++) {
        const char *given = cases[i][0], *shown = cases[i][1] ? cases[i][1] : given;
        struct dq_error err;
        assert_string_equal(url_concealed(test_arena(), given), shown);
        assert_string_equal(url_concealed(test_arena(), shown), shown);
        assert_int_equal(url_was_cut(shown), strchr(shown, '*') != NULL);
        dq_error_set(&err, "cannot read '%s': it is gone", given);
        dq_error_prefix(&err, "%s", given);
        assert_string_equal(err.message,
                            test_printf("%1$s: cannot read '%1$s': it is gone", shown));
    }
}

static void a_long_signature_leaves_room_for_the_cause(void)
{
    struct dq_error err;
    dq_error_set(&err, "https://h.example/x?token=%03000d: it is gone", 7);
    assert_string_equal(err.message, "https://h.example/x?*: it is gone");
}

TESTS(TEST(an_address_loses_its_secrets_and_nothing_else),
      TEST(a_long_signature_leaves_room_for_the_cause))
