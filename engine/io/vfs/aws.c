#include "engine/io/vfs/aws.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "engine/io/files.h"
#include "engine/io/shell.h"
#include "engine/io/vfs/aws_files.h"
#include "model/base/calendar.h"
#include "model/base/members.h"

enum { AWS_FILE_LIMIT = 4 << 20, PROCESS_SECONDS = 120, RENEW_SECONDS = 120 };

struct aws {
    struct aws_settings settings;
    const char *process;
    pthread_mutex_t lock; /* for the rest */
    struct arena arena;
    struct aws_keys keys;
    int64_t renew_at;
};

bool aws_name_is_plain(const char *name, const char *others)
{
    const char *at = name;
    while (isalnum((uint8_t)*at) || (*at && at > name && strchr(others, *at)))
        at++;
    return at > name && !*at;
}

static const char *either(const char *first, const char *second)
{
    return first && *first ? first : second && *second ? second : NULL;
}

static const char *variable(const char *name, const char *otherwise)
{
    return either(getenv(name), otherwise);
}

static dq_status read_file(struct arena *arena, const char *name, const char *usual, json_t **out,
                           struct dq_error *err)
{
    const char *path = variable(name, usual), *home = getenv("HOME");
    if (strncmp(path, "~/", 2) == 0)
        path = arena_printf(arena, "%s%s", home ? home : "", path + 1);
    if (!path || !(*out = arena_keep(arena, json_object())))
        return dq_no_memory(err);
    if (path_is_gone(path))
        return DQ_OK;
    struct buffer text = {0};
    dq_status rc = file_read(path, AWS_FILE_LIMIT, &text, err);
    if (rc == DQ_OK && (rc = aws_file_parse(buffer_bytes(&text), *out, err)) == DQ_INVALID)
        dq_error_prefix(err, "%s", path);
    buffer_free(&text);
    return rc;
}

static json_t *section_of(struct arena *arena, const json_t *file, const char *kind,
                          const char *name)
{
    const char *key = name ? arena_printf(arena, "%s %s", kind, name) : NULL;
    return key ? json_object_get(file, key) : NULL;
}

/* Its keys of both files, and those of its `services` as "services.s3.KEY". */
static dq_status read_profile(struct arena *arena, const char *named, json_t *profile,
                              struct dq_error *err)
{
    const char *name = named ? named : "default";
    json_t *config = NULL, *credentials = NULL;
    DQ_TRY(read_file(arena, "AWS_CONFIG_FILE", "~/.aws/config", &config, err));
    DQ_TRY(
        read_file(arena, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &credentials, err));
    json_t *sections[] = {strcmp(name, "default") == 0 ? json_object_get(config, name) : NULL,
                          section_of(arena, config, "profile", name),
                          json_object_get(credentials, name)};
    if (named && !sections[0] && !sections[1] && !sections[2])
        return dq_fail(err, "the AWS files have no profile '%s'", name);
    for (size_t i = 0; i < DQ_COUNT(sections); i++) {
        if (sections[i] && json_object_update(profile, sections[i]) != 0)
            return dq_no_memory(err);
    }
    const json_t *services =
        section_of(arena, config, "services", member_text(profile, "services"));
    return dq_json_put_text(profile, "services.s3.endpoint_url",
                            member_text(services, "s3.endpoint_url"))
               ? DQ_OK
               : dq_no_memory(err);
}

static dq_status choose_place(struct aws *aws, const json_t *profile, struct dq_error *err)
{
    struct aws_settings *settings = &aws->settings;
    const char *endpoint = variable(
        "AWS_ENDPOINT_URL_S3",
        variable("AWS_ENDPOINT_URL", either(member_text(profile, "services.s3.endpoint_url"),
                                            member_text(profile, "endpoint_url"))));
    *settings = (struct aws_settings){
        .region =
            variable("AWS_REGION", variable("AWS_DEFAULT_REGION",
                                            either(member_text(profile, "region"), "us-east-1"))),
        .authorities = variable("AWS_CA_BUNDLE", member_text(profile, "ca_bundle")),
        .addressing = member_text(profile, "s3.addressing_style")};
    if (!aws_name_is_plain(settings->region, "-_"))
        return dq_fail(err, "'%s' is no name of an AWS region", settings->region);
    if (endpoint && !url_has_scheme(endpoint, URL_WEB))
        return dq_fail(err, "the S3 endpoint must start with https:// or http://");
    size_t size = endpoint ? strlen(endpoint) : 0;
    while (size > 0 && endpoint[size - 1] == '/')
        size--;
    if ((endpoint && !(settings->endpoint = arena_copy(&aws->arena, endpoint, size))) ||
        !arena_own_text(&aws->arena, &settings->region) ||
        !arena_own_text(&aws->arena, &settings->authorities))
        return dq_no_memory(err);
    return DQ_OK;
}

static bool own_keys(struct arena *arena, struct aws_keys *keys)
{
    return arena_own_text(arena, &keys->id) && arena_own_text(arena, &keys->secret) &&
           arena_own_text(arena, &keys->token);
}

/* A line break in one would start another header. */
static dq_status set_keys(struct aws *aws, struct aws_keys keys, const char *from,
                          struct dq_error *err)
{
    if (!keys.id || !keys.secret)
        return dq_fail(err, "%s: an access key needs both its id and its secret", from);
    if (strpbrk(keys.id, "\r\n") || (keys.token && strpbrk(keys.token, "\r\n")))
        return dq_fail(err, "%s: the access key or its token holds a line break", from);
    if (!own_keys(&aws->arena, &keys))
        return dq_no_memory(err);
    aws->keys = keys;
    return DQ_OK;
}

static dq_status choose_keys(struct aws *aws, const json_t *profile, struct dq_error *err)
{
    static const char *const exchanges[] = {"role_arn", "sso_session", "sso_start_url",
                                            "web_identity_token_file"};
    struct aws_keys keys = {variable("AWS_ACCESS_KEY_ID", NULL),
                            variable("AWS_SECRET_ACCESS_KEY", NULL),
                            variable("AWS_SESSION_TOKEN", NULL)};
    if (keys.id || keys.secret)
        return set_keys(aws, keys, "$AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY", err);
    for (size_t i = 0; i < DQ_COUNT(exchanges); i++) {
        if (member_text(profile, exchanges[i]))
            return dq_fail(err,
                           "the AWS profile has '%s', which dqview does not act on; use a profile "
                           "with credential_process = aws configure export-credentials --profile "
                           "NAME",
                           exchanges[i]);
    }
    keys = (struct aws_keys){either(member_text(profile, "aws_access_key_id"), NULL),
                             either(member_text(profile, "aws_secret_access_key"), NULL),
                             either(member_text(profile, "aws_session_token"), NULL)};
    if (keys.id || keys.secret)
        return set_keys(aws, keys, "the AWS profile", err);
    aws->process = either(member_text(profile, "credential_process"), NULL);
    aws->settings.is_anonymous = !aws->process;
    return DQ_OK;
}

static void free_aws(void *aws)
{
    if (aws)
        arena_free(&((struct aws *)aws)->arena);
    free(aws);
}

static dq_status load(void **out, struct dq_error *err)
{
    struct aws *aws = *out = malloc(sizeof *aws);
    if (!aws)
        return dq_no_memory(err);
    *aws = (struct aws){.lock = PTHREAD_MUTEX_INITIALIZER};
    json_t *profile = arena_keep(&aws->arena, json_object());
    if (!profile)
        return dq_no_memory(err);
    DQ_TRY(read_profile(&aws->arena, variable("AWS_PROFILE", getenv("AWS_DEFAULT_PROFILE")),
                        profile, err));
    DQ_TRY(choose_place(aws, profile, err));
    return choose_keys(aws, profile, err);
}

dq_status aws_settings(struct vfs *vfs, const struct aws_settings **out, struct dq_error *err)
{
    void *aws = NULL;
    DQ_TRY(vfs_share(vfs, "aws", load, free_aws, &aws, err));
    *out = &((struct aws *)aws)->settings;
    return DQ_OK;
}

/* No message quotes what the process printed. */
static dq_status take_printed(struct aws *aws, struct bytes printed, struct dq_error *err)
{
    json_t *json = NULL;
    struct moment end;
    dq_status rc = dq_json_parse(printed, &json, err);
    const char *expiration = member_text(json, "Expiration");
    if (rc == DQ_INVALID ||
        (rc == DQ_OK && json_integer_value(dq_json_member(json, "Version")) != 1))
        rc = dq_fail(err, "credential_process: it did not print JSON with \"Version\": 1");
    else if (expiration && !parse_moment(bytes_of(expiration), &end))
        rc = dq_fail(err, "credential_process: its \"Expiration\" is no time");
    if (rc == DQ_OK)
        rc = set_keys(aws,
                      (struct aws_keys){member_text(json, "AccessKeyId"),
                                        member_text(json, "SecretAccessKey"),
                                        either(member_text(json, "SessionToken"), NULL)},
                      "credential_process", err);
    if (rc == DQ_OK) {
        int64_t now = time(NULL), life = expiration ? end.seconds - end.offset - now : 0;
        aws->renew_at = expiration ? now + life - DQ_MIN(life / 2, RENEW_SECONDS) : INT64_MAX;
    }
    json_decref(json);
    return rc;
}

static dq_status run_process(struct aws *aws, struct progress *progress, struct dq_error *err)
{
    struct shell_call call = {aws->process, .patience = {PROCESS_SECONDS, progress}};
    char printed[16384];
    bool has_stalled = false;
    DQ_TRY(file_open_scratch(&call.output, err));
    dq_status rc = shell_run(&call, &has_stalled, err);
    ssize_t size = pread(call.output, printed, sizeof printed, 0);
    close(call.output);
    if (rc == DQ_IO)
        dq_error_prefix(err, "credential_process");
    return rc == DQ_OK ? take_printed(aws, (struct bytes){printed, (size_t)DQ_MAX(size, 0)}, err)
                       : rc;
}

dq_status aws_keys(struct vfs *vfs, struct arena *arena, struct aws_keys *out, struct dq_error *err)
{
    void *shared = NULL;
    DQ_TRY(vfs_share(vfs, "aws", load, free_aws, &shared, err));
    struct aws *aws = shared;
    pthread_mutex_lock(&aws->lock);
    dq_status rc =
        aws->process && time(NULL) >= aws->renew_at ? run_process(aws, vfs->progress, err) : DQ_OK;
    *out = aws->keys;
    if (rc == DQ_OK && !own_keys(arena, out))
        rc = dq_no_memory(err);
    pthread_mutex_unlock(&aws->lock);
    return rc;
}
