/* Targets for the other files that users name. */
#include "targets.h"

#include "cli/command_line.h"
#include "cli/options.h"
#include "diff/comparison.h"
#include "ingest/input_list.h"
#include "structure/module_structure.h"

#include <string.h>

void fuzz_binary(struct fuzz_input input)
{
    char *path = scratch_file("binary", input);
    struct elf_file *file = elf_file_open(path, &(struct error){0});
    if (file) {
        struct program *program = program_open(file, &(struct path_rules){0});
        struct module_structure structure = structure_recover(program, path, NULL);
        module_structure_free(&structure);
        program_close(program);
    }
    free(path);
}

void fuzz_structure(struct fuzz_input input)
{
    char *path = scratch_file("structure.xml", input);
    struct module_structures modules = {0};
    structure_read_xml(path, &modules, &(struct error){0});
    for (size_t i = 0; i < modules.count; i++)
        module_structure_free(&modules.items[i]);
    free(modules.items);
    free(path);
}

/* A config file also reaches formulas, MathML and the value of every option. */
void fuzz_config(struct fuzz_input input)
{
    char *path = scratch_file("config.xml", input);
    struct request request;
    request_begin(&request, core_options);
    config_read(path, &request, &(uint64_t){0}, &(struct error){0});
    request_free(&request);
    free(path);
}

void fuzz_input_list(struct fuzz_input input)
{
    /* Names must not lead out of the scratch folder. */
    if (memchr(input.bytes, '/', input.size) || memchr(input.bytes, '.', input.size))
        return;
    char *path = scratch_file("list", input);
    struct text_list given = {0};
    struct buffer packed = {0};
    ARRAY_PUSH(&given, text_format("@%s", path));
    input_list_expand(&given, &(struct importers){0}, &packed, &(struct error){0});
    free(packed.items);
    text_list_free(&given);
    free(path);
}

void fuzz_result(struct fuzz_input input)
{
    char *path = scratch_file("experiment.csv", input);
    struct result_file sides[SIDES] = {0};
    struct error error = {0};
    if (result_file_read(path, &sides[OLD], &error) &&
        result_file_read(path, &sides[NEW], &error)) {
        struct comparison comparison = comparison_create(sides);
        comparison_free(&comparison);
    }
    result_file_free(&sides[OLD]);
    result_file_free(&sides[NEW]);
    free(path);
}
