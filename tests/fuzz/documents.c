/* Targets for the other files that users name. */
#include "targets.h"

#include "cli/command_line.h"
#include "cli/options.h"
#include "diff/comparison.h"
#include "ingest/input_list.h"
#include "machine/topology.h"
#include "source/loop_statements.h"
#include "source/variables.h"
#include "structure/module_structure.h"
#include "system/path.h"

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
    module_structures_free(&modules);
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

static void compare_with_itself(const char *path)
{
    struct result_file sides[SIDES] = {0};
    struct error error = {0};
    if (result_file_read(path, &sides[OLD], &error) &&
        result_file_read(path, &sides[NEW], &error)) {
        struct comparison comparison = comparison_create(sides);
        struct text_list obstacles = obstacles_find(sides, &(struct text_list){0});
        FILE *nowhere = require_memory(fopen("/dev/null", "we"));
        comparison_total(&comparison, "regions", (long double[SIDES]){0});
        comparison_print_text(&comparison, 0, NO_VALUE, nowhere);
        comparison_print_csv(&comparison, 0, nowhere);
        comparison_write_page(&comparison, 0, &obstacles, &obstacles, nowhere);
        fclose(nowhere);
        text_list_free(&obstacles);
        comparison_free(&comparison);
    }
    result_file_free(&sides[OLD]);
    result_file_free(&sides[NEW]);
}

/* Form feeds separate the files. */
void fuzz_result(struct fuzz_input input)
{
    static const char *const names[] = {"experiment.csv",          "tables/advice.csv",
                                        "tables/loop_traffic.csv", "tables/totals.csv",
                                        "tables/limits.csv",       "tables/settings.csv"};
    char *tables = scratch_path("tables");
    path_make_folders(tables, &(struct error){0});
    for (size_t i = 0, at = 0; i < COUNT_OF(names) && at <= input.size; i++) {
        size_t end = at;
        while (end < input.size && input.bytes[end] != '\f')
            end++;
        free(scratch_file(names[i], (struct fuzz_input){input.bytes + at, end - at}));
        at = end + 1;
    }
    char *path = scratch_path(names[0]);
    compare_with_itself(path);
    remove_tree(tables);
    free(path);
    free(tables);
}

static void ask_about_line(struct source_line at)
{
    static const struct callee callees[] = {{"", NO_INDEX}, {"make", NO_INDEX}, {"make", 1}};
    for (size_t i = 0; i < COUNT_OF(callees); i++) {
        struct allocated_list list = variables_allocated(at, callees[i]);
        allocated_list_free(&list);
    }
    for (int are_assigned = 0; are_assigned < 2; are_assigned++) {
        struct text_list names = variables_subscripted(at, are_assigned);
        text_list_free(&names);
    }
}

/* The first byte chooses the language. */
void fuzz_source(struct fuzz_input input)
{
    enum { ASKED_LINES = 12 };
    static const char *const names[] = {"source.cpp", "source.f90", "source.f"};
    if (input.size == 0)
        return;
    char *path = scratch_file(names[input.bytes[0] % COUNT_OF(names)],
                              (struct fuzz_input){input.bytes + 1, input.size - 1});
    struct tokens tokens = tokens_read(path);
    struct loop_statements loops = loop_statements_find(&tokens);
    for (uint32_t line = 0; line <= ASKED_LINES; line++) {
        uint32_t loop = loop_statement_at(&loops, line);
        if (loop != NO_INDEX &&
            (line < loops.items[loop].line || line > loops.items[loop].end_line))
            abort();
        ask_about_line((struct source_line){&tokens, line, 1});
    }
    free(loops.items);
    tokens_free(&tokens);
    free(path);
}

/* The text that a store keeps. */
void fuzz_machine(struct fuzz_input input)
{
    char *text = text_copy_prefix((const char *)input.bytes, input.size);
    struct machine machine;
    if (machine_read(&machine, text)) {
        char *written = machine_write(&machine);
        if (!machine_read(&machine, written))
            abort();
        free(caches_describe(machine.caches));
        free(written);
    }
    free(text);
}

void fuzz_topology(struct fuzz_input input)
{
    char *path = scratch_file("node.xml", input);
    machine_from_xml(&(struct machine){0}, path, &(struct error){0});
    free(path);
}
