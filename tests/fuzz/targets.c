#include "targets.h"

#include "system/path.h"

#include <stdio.h>

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
#define TARGET(name) {#name, fuzz_##name},
#include "targets.def"
#undef TARGET
};

fuzz_target *fuzz_target_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(targets[i].name, name))
            return targets[i].run;
    return NULL;
}

static char *scratch;

static void remove_scratch(void)
{
    remove_tree(scratch);
}

char *scratch_path(const char *name)
{
    if (!scratch) {
        const char *temporary = getenv("TMPDIR");
        scratch = path_join(temporary ? temporary : "/tmp", "hpcmem-fuzz-XXXXXX");
        if (!mkdtemp(scratch))
            fatal("cannot make %s", scratch);
        atexit(remove_scratch);
    }
    return path_join(scratch, name);
}

char *scratch_file(const char *name, struct fuzz_input input)
{
    char *path = scratch_path(name);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(input.bytes, 1, input.size, file) != input.size || fclose(file) != 0)
        fatal("cannot write %s", path);
    return path;
}
