/* Runs the inputs that once failed. Each is in a folder that is named after its target. */
#include "targets.h"

#include "system/path.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct error error = {0};
    struct text_list files = {0};
    if (argc != 2 || !path_list_files(argv[1], true, &files, &error) || files.count == 0)
        fatal("usage: fuzz_replay FOLDER");
    for (size_t i = 0; i < files.count; i++) {
        char *folder = path_folder(files.items[i]);
        fuzz_target *target = fuzz_target_named(path_base_name(folder));
        struct buffer content = {0};
        diagnose("%s", files.items[i]);
        if (!target || !path_read_file(files.items[i], SIZE_MAX, &content, &error))
            fatal("it is unreadable, or its folder names no target");
        target((struct fuzz_input){content.items, content.count});
        free(content.items);
        free(folder);
    }
    text_list_free(&files);
    return 0;
}
