/* What needs no server. tests/servers/ has the rest. */
#include <stdlib.h>

#include "engine/io/vfs/aws.h"
#include "engine/io/vfs/s3.h"
#include "tests/support/support.h"

static struct vfs *new_vfs(void)
{
    return vfs_new(test_arena(), NULL, NULL);
}

static void a_folder_is_listed_in_order_from_a_name_on(void)
{
    struct dq_error err;
    struct entry_list list;
    struct blob contents = blob_of_bytes(bytes_of("four"), "the test");
    test_write("log/9", "");
    test_write("log/0", "");
    assert_ok(vfs_write(new_vfs(), test_path("log/a/b"), &contents, (struct audience){0}, &err));
    assert_ok(vfs_write(new_vfs(), test_path("log/10"), &contents, (struct audience){0}, &err));
    assert_ok(vfs_list(new_vfs(), test_arena(), test_path("log"), "1", &list, &err));
    assert_int_equal(list.count, 3);
    assert_string_equal(list.items[0].path, test_path("log/9"));
    assert_int_equal(list.items[1].size, 4);
    assert_int_equal(list.items[2].kind, ENTRY_FOLDER);
    assert_ok(vfs_list(new_vfs(), test_arena(), test_path("none"), NULL, &list, &err));
    assert_int_equal(list.count, 0);
}

static void other_schemes_are_refused_by_name(void)
{
    struct dq_error err;
    struct vfs_entry entry;
    assert_refused(vfs_look(new_vfs(), test_arena(), "gs://lake/x", &entry, &err),
                   "$AWS_ENDPOINT_URL");
    assert_refused(vfs_look(new_vfs(), test_arena(), "abfss://lake/x", &entry, &err),
                   "abfss:// cannot be used here");
}

static dq_status read_profile(const char *profile, const struct aws_settings **settings,
                              struct aws_keys *keys, struct dq_error *err)
{
    struct vfs *vfs = new_vfs();
    setenv("AWS_PROFILE", profile, true);
    DQ_TRY(aws_settings(vfs, settings, err));
    return aws_keys(vfs, test_arena(), keys, err);
}

static void profiles_are_read_as_the_aws_tools_read_them(void)
{
    struct dq_error err;
    const struct aws_settings *settings = NULL;
    struct aws_keys keys;
    clearenv();
    setenv("HOME", test_path("home"), true);
    test_write("home/.aws/config",
               "\xEF\xBB\xBF# ours\r\n[default]\r\nregion=eu-west-1\r\n"
               "[profile  \"the lake\"]\n  Region = auto\n  services = local\n"
               "  aws_access_key_id = old\n  s3 =\n    addressing_style = virtual\n  output: json\n"
               "[services local]\ns3 =\n  endpoint_url = http://127.0.0.1:1/\n"
               "[profile role]\nrole_arn = arn:aws:iam::1:role/x\n"
               "[profile run]\ncredential_process = printf '{\"Version\": 1, \"AccessKeyId\": "
               "\"A\", \"SecretAccessKey\": \"S\", \"SessionToken\": \"T\"}'\n"
               "[profile babble]\ncredential_process = echo hush\n");
    test_write("home/.aws/credentials",
               "[the lake]\naws_access_key_id = new\naws_secret_access_key = a=b/c\n");
    assert_ok(read_profile("", &settings, &keys, &err));
    assert_true(settings->is_anonymous && !settings->endpoint);
    assert_string_equal(settings->region, "eu-west-1");
    assert_ok(read_profile("the lake", &settings, &keys, &err));
    assert_string_equal(test_printf("%s %s %s %s %s", settings->region, settings->endpoint,
                                    settings->addressing, keys.id, keys.secret),
                        "auto http://127.0.0.1:1 virtual new a=b/c");
    assert_ok(read_profile("run", &settings, &keys, &err));
    assert_string_equal(keys.token, "T");
    assert_refused(read_profile("babble", &settings, &keys, &err), "did not print JSON");
    assert_lacks(err.message, "hush");
    assert_refused(read_profile("role", &settings, &keys, &err), "'role_arn'");
    assert_refused(read_profile("typo", &settings, &keys, &err), "no profile 'typo'");
    setenv("AWS_ACCESS_KEY_ID", "half", true);
    assert_refused(read_profile("run", &settings, &keys, &err), "both its id and its secret");
    test_write("home/.aws/credentials", "[default]\nhush\n");
    assert_refused(read_profile("", &settings, &keys, &err), "credentials: line 2");
    assert_lacks(err.message, "hush");
}

/* The C library refuses this name without asking anyone. */
static void a_host_that_is_not_found_is_named_on_every_try(void)
{
    struct dq_error err;
    struct vfs_entry entry;
    clearenv();
    assert_refused(vfs_look(new_vfs(), test_arena(), "https://a..b/x", &entry, &err),
                   "cannot reach a..b: ");
    assert_contains(err.message, "(tried 3 times)");
}

static const char *describe(struct entry_list entries)
{
    const char *line = "";
    for (const struct vfs_entry *at = entries.items; at < entries.items + entries.count; at++)
        line = test_printf("%s%s (%s) ", line, s3_key(at->path),
                           at->etag ? at->etag : describe(at->contents));
    return line;
}

/* Its entries and its token as a line, or the refusal. */
static const char *page(const char *inner)
{
    struct dq_error err;
    struct buffer keys = {0}, entries = {0};
    struct s3_listing listing = {"s3://b/t/", .is_deep = true};
    struct entry_list list;
    const json_t *document = NULL;
    const char *next = NULL;
    dq_status rc =
        xml_parse(test_arena(), bytes_of(test_printf("<L>%s</L>", inner)), &document, &err);
    if (rc == DQ_OK)
        rc = s3_read_page(test_arena(), listing.folder, xml_child(document, "L"), &keys, &next,
                          &err);
    if (rc == DQ_OK)
        rc = s3_nest(test_arena(), &listing, &keys, &entries, &err);
    buffer_free(&keys);
    if (rc != DQ_OK)
        return test_printf("%s", err.message);
    assert_ok(entry_list_take(test_arena(), &entries, &list, &err));
    return test_printf("%s%s", describe(list), next ? next : "end");
}

#define OBJECT(key) "<Contents><Key>" key "</Key><ETag>&quot;e&#34;</ETag><Size>1</Size></Contents>"
#define ENDS "<IsTruncated>false</IsTruncated>"

static void a_listing_is_whole_or_refused(void)
{
    assert_string_equal(
        page(OBJECT("t/") OBJECT("t/a+b%2B") "<EncodingType>url</EncodingType>" ENDS),
        "t/a b+ (e) end");
    assert_string_equal(page(OBJECT("t/a+%41&amp;") ENDS), "t/a+%41& (e) end");
    assert_string_equal(page("<CommonPrefixes><Prefix>t/d/</Prefix></CommonPrefixes>"
                             "<CommonPrefixes><Prefix>t//</Prefix></CommonPrefixes>"
                             "<IsTruncated>true</IsTruncated>"
                             "<NextContinuationToken>x==</NextContinuationToken>"),
                        "t// () t/d () x==");
    assert_contains(page(OBJECT("t/a") "<IsTruncated>true</IsTruncated>"), "neither ends");
    assert_contains(page(OBJECT("t/a")), "neither ends");
    assert_contains(page(OBJECT("u/a") ENDS), "not in this folder");
    assert_string_equal(
        page(OBJECT("t/a/10") OBJECT("t/a.b") OBJECT("t/a/") OBJECT("t/a/9/x") ENDS),
        "t/a (t/a/9 (t/a/9/x (e) ) t/a/10 (e) ) t/a.b (e) end");
    assert_contains(page("<Contents><Key>t/a</Key></Contents>" ENDS), "no ETag");
    assert_contains(page("<Contents>"), "not S3's");
}

TESTS(TEST(a_folder_is_listed_in_order_from_a_name_on), TEST(other_schemes_are_refused_by_name),
      TEST(a_listing_is_whole_or_refused), TEST(a_host_that_is_not_found_is_named_on_every_try),
      TEST(profiles_are_read_as_the_aws_tools_read_them))
