#include "binary/program.h"

struct program *program_open(struct elf_file *file, struct path_rules *rules)
{
    struct program *program = allocate(1, sizeof *program);
    GElf_Shdr header;
    program->file = file;
    program->rules = rules;
    if (!elf_file_section(file, ".debug_info", &header))
        program->debug_file = elf_file_open_debug(file, rules);
    program->symbols = symbols_read(file, program->debug_file);
    return program;
}

void program_read_code(struct program *program)
{
    program->functions = functions_find(program->file, &program->symbols);
    program->debug = debug_info_open(program->debug_file ? program->debug_file : program->file,
                                     program->file->path, program->rules);
}

void program_close(struct program *program)
{
    debug_info_close(program->debug);
    functions_free(&program->functions);
    symbols_free(&program->symbols);
    elf_file_close(program->debug_file);
    elf_file_close(program->file);
    free(program);
}
