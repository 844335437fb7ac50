#include "cli/command_line.h"

#include <getopt.h>

const struct command commands[] = {
    {"", FOR_ANALYZE, "[OPTIONS] INPUT...", "analyze; parallel under mpirun or srun",
     command_analyze},
    {"import", FOR_IMPORT, "import -o STORE INPUT...", "convert inputs, or an older store, once",
     command_import},
    {"cc", FOR_CC, "cc COMPILER ARGS", "build a program that chooses what is recorded", command_cc},
    {"record", FOR_RECORD, "record -o STORE -- PROGRAM ARGS", "trace a program into a store",
     command_record},
    {"struct", FOR_STRUCT, "struct [-o FILE] BINARY", "write program-structure XML",
     command_struct},
    {"diff", FOR_DIFF, "diff OLD NEW", "compare two results", command_diff},
    {"info", FOR_INFO, "info [--verify] STORE", "describe a store", command_info},
};

const size_t command_count = COUNT_OF(commands);

enum { FIRST_LONG_CODE = 256 };

struct argument {
    const struct bound_option *option;
    const char *value;
};

struct arguments {
    ARRAY_FIELDS(struct argument);
};

static void accept_drmemtrace_spellings(int argc, char **argv)
{
    static char line_size[] = "--line-size";
    static char top[] = "--top";
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++) {
        if (text_equal(argv[i], "-line_size"))
            argv[i] = line_size;
        else if (text_equal(argv[i], "-report_top"))
            argv[i] = top;
    }
}

static const struct bound_option *option_for_code(const struct request *request, int code)
{
    for (size_t i = 0; i < request->options.count; i++)
        if (code == FIRST_LONG_CODE + (int)i ||
            (code && code == request->options.items[i].spec->letter))
            return &request->options.items[i];
    return NULL;
}

static bool collect_options(int argc, char **argv, const struct command *command,
                            const struct request *request, struct arguments *given,
                            struct error *error)
{
    /* "+" stops at the traced program's name, so that its own options stay its own. */
    char *letters = text_copy(command->bit & (FOR_RECORD | FOR_CC) ? "+:" : ":");
    struct option *long_options = allocate(request->options.count + 1, sizeof *long_options);
    for (size_t i = 0; i < request->options.count; i++) {
        const struct option_spec *spec = request->options.items[i].spec;
        long_options[i] =
            (struct option){spec->name, spec->argument ? required_argument : no_argument, NULL,
                            FIRST_LONG_CODE + (int)i};
        if (spec->letter)
            text_append(&letters, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
    for (int code; !error_is_set(error) &&
                   (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        const struct bound_option *option = option_for_code(request, code == ':' ? optopt : code);
        if (!option && optopt > 0 && optopt < FIRST_LONG_CODE)
            error_set(error, EXIT_USAGE, "unknown option -%c; see hpcmem --help", optopt);
        else if (!option)
            error_set(error, EXIT_USAGE, "unknown option %s; see hpcmem --help", argv[optind - 1]);
        else if (code == ':')
            error_set(error, EXIT_USAGE, "--%s needs a value: %s", option->spec->name,
                      option->spec->argument);
        else if (!(option_commands(option->spec) & command->bit))
            error_set(error, EXIT_USAGE, "--%s does not apply to: hpcmem %s", option->spec->name,
                      command->usage);
        else
            ARRAY_PUSH(given, ((struct argument){option, optarg}));
    }
    free(long_options);
    free(letters);
    return !error_is_set(error);
}

/* Config files come first, so that the command line overrides them. */
static bool apply_options(const struct arguments *given, struct command_line *line,
                          struct request *request, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < given->count; i++)
        if (given->items[i].option == request_option(request, "config"))
            ok = config_read(given->items[i].value, request, &line->config_digest, error);
    for (size_t i = 0; ok && i < given->count; i++)
        ok = request_apply(request, given->items[i].option, given->items[i].value, error);
    return ok;
}

static bool check_operands(const struct command *command, const struct request *request,
                           struct error *error)
{
    const char *problem = NULL;
    if (request->operands.count == 0)
        problem = command->bit & (FOR_RECORD | FOR_CC) ? "no program given" : "no input given";
    else if (!request->output && command->bit & (FOR_IMPORT | FOR_RECORD))
        problem = "no -o given";
    else if (request->operands.count > 1 && command->bit & (FOR_STRUCT | FOR_INFO))
        problem = "more than one input given";
    else if (request->operands.count != 2 && command->bit == FOR_DIFF)
        problem = "two results are needed";
    return !problem ||
           FAIL_USAGE(error, "%s; usage: hpcmem %s (see hpcmem --help)", problem, command->usage);
}

bool command_line_parse(int argc, char **argv, struct command_line *line, struct request *request,
                        struct error *error)
{
    *line = (struct command_line){.command = commands};
    for (size_t i = 1; argc > 1 && i < COUNT_OF(commands); i++)
        if (text_equal(argv[1], commands[i].name))
            line->command = &commands[i];
    if (line->command == commands) {
        accept_drmemtrace_spellings(argc, argv);
    } else {
        argc--;
        argv++;
    }
    struct arguments given = {0};
    bool ok = collect_options(argc, argv, line->command, request, &given, error) &&
              apply_options(&given, line, request, error);
    free(given.items);
    if (ok && optind < argc)
        text_list_free(&request->operands);
    for (int i = optind; ok && i < argc; i++)
        text_list_add(&request->operands, argv[i]);
    return ok && (request->wants_help || request->wants_version ||
                  check_operands(line->command, request, error));
}
