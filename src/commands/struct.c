/* `struct`: program structure from a binary. */
#include "commands/commands.h"
#include "system/staging.h"

static bool check_output(const struct request *request, struct error *error)
{
    if (!request->output || !path_exists(request->output))
        return true;
    char *input = path_absolute(request->operands.items[0]);
    char *output = path_absolute(request->output);
    if (text_equal(input, output) || !path_is_file(output))
        error_set(error, EXIT_FAILED,
                  "%s: is the binary itself or no plain file; choose another -o", request->output);
    else if (!is_own_structure_file(output))
        error_set(error, EXIT_FAILED,
                  "%s: exists and is no structure file of hpcmem's, so it stays; choose another -o",
                  request->output);
    else if (!request->force)
        error_set(error, EXIT_FAILED,
                  "%s: exists already; choose another -o, or replace it with --force",
                  request->output);
    free(output);
    free(input);
    return !error_is_set(error);
}

static bool write_file(const struct module_structure *structure, const struct request *request,
                       struct error *error)
{
    static const char name[] = "structure";
    struct staging staging = {0};
    struct output output;
    bool ok = staging_begin(&staging, request->output, LEFTOVERS_REMOVED, error) &&
              output_open(&output, staging.path, name, error);
    if (ok) {
        write_structure_xml(structure, output.stream);
        ok = output_close(&output, error) &&
             staging_commit_file(&staging, name, request->force, error);
    }
    staging_end(&staging);
    return ok;
}

static void warn_of_gaps(const struct program *program, const struct request *request)
{
    const char *path = program->file->path;
    if (!machine_code_is_supported(program->file))
        diagnose("warning: %s: loops are left out: only x86-64 and AArch64 are decoded", path);
    if (!program->debug && !request->verbosity.is_quiet)
        diagnose("warning: %s: no debug information, so no lines or inlined calls; build with -g",
                 path);
    if (debug_info_lacks_split_unit(program->debug))
        diagnose("warning: %s: inlined calls are left out: split debug information (.dwo or .dwp) "
                 "is missing or of another build; put it beside the binary, or use -I",
                 path);
}

static bool describe_binary(struct request *request, struct error *error)
{
    struct elf_file *file =
        check_output(request, error) ? elf_file_open(request->operands.items[0], error) : NULL;
    if (!file)
        return false;
    struct program *program = program_open(file, &request->rules);
    char *path = path_absolute(file->path);
    struct module_structure structure = structure_recover(program, path, NULL);
    if (structure.ranges.count == 0) {
        error_set(error, EXIT_FAILED,
                  "%s: holds no code that symbols or unwind tables describe; name the program "
                  "itself, not its debug file",
                  file->path);
    } else {
        warn_of_gaps(program, request);
        if (request->output)
            write_file(&structure, request, error);
        else
            write_structure_xml(&structure, stdout);
    }
    module_structure_free(&structure);
    free(path);
    program_close(program);
    return !error_is_set(error);
}

bool command_struct(struct request *request, const struct team *team, struct error *error)
{
    if (team_is_root(team))
        describe_binary(request, error);
    return team_agree(team, error);
}
