/* `struct`: program structure from a binary. */
#include "commands/request.h"
#include "system/staging.h"

static bool check_output(const struct job *job, struct error *error)
{
    if (!job->output || !path_exists(job->output))
        return true;
    char *input = path_absolute(job->inputs.items[0]);
    char *output = path_absolute(job->output);
    if (text_equal(input, output) || !path_is_file(output))
        error_set(error, EXIT_FAILED,
                  "%s: is the binary itself or no plain file; choose another -o", job->output);
    else if (!is_own_structure_file(output))
        error_set(error, EXIT_FAILED,
                  "%s: exists and is no structure file of hpcmem's, so it stays; choose another -o",
                  job->output);
    else if (!job->force)
        error_set(error, EXIT_FAILED,
                  "%s: exists already; choose another -o, or replace it with --force", job->output);
    free(output);
    free(input);
    return !error_is_set(error);
}

static void write_file(const struct module_structure *structure, const struct job *job,
                       struct error *error)
{
    static const char name[] = "structure";
    struct staging staging = {0};
    struct output output;
    if (staging_begin(&staging, job->output, LEFTOVERS_REMOVED, error) &&
        output_open(&output, staging.path, name, error)) {
        write_structure_xml(structure, output.stream);
        if (output_close(&output, error))
            staging_commit_file(&staging, name, job->force, error);
    }
    staging_end(&staging);
}

static void warn_of_gaps(const struct program *program, const struct job *job)
{
    const char *path = program->file->path;
    if (!machine_code_is_supported(program->file))
        diagnose("warning: %s: loops are left out: only x86-64 and AArch64 are decoded", path);
    if (!program->debug && !job->quiet)
        diagnose("warning: %s: no debug information, so no lines or inlined calls; build with -g",
                 path);
    if (debug_info_lacks_split_unit(program->debug))
        diagnose("warning: %s: inlined calls are left out: split debug information (.dwo or .dwp) "
                 "is missing or of another build; put it beside the binary, or use -I",
                 path);
}

static void describe_binary(struct job *job, struct error *error)
{
    struct elf_file *file =
        check_output(job, error) ? elf_file_open(job->inputs.items[0], error) : NULL;
    if (!file)
        return;
    struct program *program = program_open(file, &job->rules);
    char *path = path_absolute(file->path);
    struct module_structure structure = structure_recover(program, path, NULL);
    if (structure.ranges.count == 0) {
        error_set(error, EXIT_FAILED,
                  "%s: holds no code that symbols or unwind tables describe; name the program "
                  "itself, not its debug file",
                  file->path);
    } else {
        warn_of_gaps(program, job);
        if (job->output)
            write_file(&structure, job, error);
        else
            write_structure_xml(&structure, stdout);
    }
    module_structure_free(&structure);
    free(path);
    program_close(program);
}

bool command_struct(struct job *job, const struct team *team, struct error *error)
{
    if (team_is_root(team))
        describe_binary(job, error);
    return team_agree(team, error);
}
