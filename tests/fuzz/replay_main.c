/* Runs the inputs that once failed. Each is in a folder that is named after its target. */
#include "targets.h"

#include "system/path.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct error error = {0};
    if (argc < 2)
        fatal("usage: fuzz_replay FILE...");
    for (int i = 1; i < argc; i++) {
        char *folder = path_folder(argv[i]);
        fuzz_target *target = fuzz_target_named(path_base_name(folder));
        struct buffer content = {0};
        diagnose("%s", argv[i]);
        if (!target || !path_read_file(argv[i], SIZE_MAX, &content, &error))
            fatal("it is unreadable, or its folder names no target");
        target((struct fuzz_input){content.items, content.count});
        free(content.items);
        free(folder);
    }
    return 0;
}
