#include "engine/sources/kind.h"

static bool claims(const struct location *location)
{
    (void)location;
    return false;
}

const struct location_kind delta_kind = {.claims = claims};
