/* libFuzzer's entry. FUZZ_TARGET names the target. */
#include "targets.h"

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = getenv("FUZZ_TARGET");
    fuzz_target *target = fuzz_target_named(name ? name : "");
    if (!target)
        fatal("set FUZZ_TARGET to the name of a target");
    target((struct fuzz_input){bytes, size});
    return 0;
}
