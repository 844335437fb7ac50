/* A build tool: fills the man page's template from the tables that --help prints. */
#include "cli/help.h"
#include "cli/options.h"
#include "system/text_file.h"

static void print_roff(const char *text)
{
    for (; *text; text++)
        fputs(*text == '-' ? "\\-" : (char[]){*text, '\0'}, stdout);
}

static void print_commands(void)
{
    for (size_t i = 0; i < command_count; i++) {
        fputs(".TP\n\\fBhpcmem\\fR ", stdout);
        print_roff(commands[i].usage);
        printf("\n%s\n", commands[i].purpose);
    }
}

static void print_option(const struct bound_option *option, const struct features *features)
{
    const struct option_spec *spec = option->spec;
    fputs(".TP\n\\fB", stdout);
    if (spec->letter)
        printf("\\-%c, ", spec->letter);
    fputs("\\-\\-", stdout);
    print_roff(spec->name);
    printf("\\fR \\fI%s\\fR\n", spec->argument ? spec->argument : "");
    if (option->feature != NO_INDEX)
        printf("%s: ", features->items[option->feature].type->name);
    char *help = help_of_option(spec, features);
    print_roff(help);
    free(help);
    const char *separator = "\n.br\nFor: ";
    for (size_t i = 0; i < command_count; i++) {
        if (option_commands(spec) & commands[i].bit) {
            printf("%s%s", separator, *commands[i].name ? commands[i].name : "the analysis");
            separator = ", ";
        }
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct text_list lines = {0};
    if (argc != 2 || !text_file_read_lines(argv[1], &lines, &(struct error){0})) {
        diagnose("usage: manual_writer TEMPLATE");
        return EXIT_USAGE;
    }
    struct request request;
    request_begin(&request, core_options);
    char *inputs = help_of_inputs(&request.features);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (text_equal(line, "@COMMANDS@"))
            print_commands();
        else if (text_equal(line, "@INPUTS@"))
            puts(inputs);
        else if (text_equal(line, "@STATUS@"))
            puts(EXIT_STATUS_HELP);
        else if (text_equal(line, "@OPTIONS@"))
            for (size_t option = 0; option < request.options.count; option++)
                print_option(&request.options.items[option], &request.features);
        else
            puts(line);
    }
    free(inputs);
    request_free(&request);
    text_list_free(&lines);
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}
