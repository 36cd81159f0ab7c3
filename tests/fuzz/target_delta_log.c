#include "tests/fuzz/targets.h"

bool fuzz_delta_log(struct fuzz_input input)
{
    (void)input;
    return false;
}
