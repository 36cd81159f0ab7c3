#include "tests/fuzz/targets.h"

bool fuzz_run_file(struct fuzz_input input)
{
    (void)input;
    return false;
}
