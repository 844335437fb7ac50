#include "cli/help.h"

#include <string.h>

char *help_of_option(const struct option_spec *spec, const struct features *features)
{
    char *help = text_copy(spec->help);
    char *defaults = spec->initial ? text_copy(spec->initial) : NULL;
    struct choices choices = spec->choices ? spec->choices(features) : (struct choices){0};
    for (size_t i = 0; i < choices.count; i++) {
        const struct choice *choice = &choices.items[i];
        if (choice->kind != CHOICE_ALIAS)
            text_append(&help, "%s %s", i ? "," : ":", choice->name);
        if (choice->kind == CHOICE_DEFAULT)
            text_append(&defaults, "%s%s", defaults ? "," : "", choice->name);
    }
    if (defaults)
        text_append(&help, " (default %s)", defaults);
    free(choices.items);
    free(defaults);
    return help;
}

char *help_of_inputs(const struct features *features)
{
    enum { WIDTH = 90 };
    char *help = text_copy(
        "An INPUT is a store, a result's profile.h5, a folder, @FILE with one input on each line,\n"
        "- for standard input, or a file of these kinds:");
    struct importers importers = offered_importers(features);
    for (size_t i = 0; i < importers.count; i++) {
        const char *name = importers.items[i].type->name;
        bool fits = strlen(strrchr(help, '\n')) + strlen(name) < WIDTH;
        text_append(&help, "%c%s%c", fits ? ' ' : '\n', name, i + 1 < importers.count ? ',' : '.');
    }
    free(importers.items);
    return help;
}

static void print_option(const struct option_spec *spec, const struct features *features)
{
    char *form = text_format("--%s %s", spec->name, spec->argument ? spec->argument : "");
    char *help = help_of_option(spec, features);
    if (spec->letter)
        printf("  -%c, %-23s %s\n", spec->letter, form, help);
    else
        printf("      %-23s %s\n", form, help);
    free(help);
    free(form);
}

void help_print(const struct command *command, const struct request *request)
{
    bool is_main = command == commands;
    if (is_main)
        puts("hpcmem finds where a program spends its memory traffic.\n");
    puts("Usage:");
    for (size_t i = 0; i < command_count; i++)
        if (is_main || command == &commands[i])
            printf("  hpcmem %-33s %s\n", commands[i].usage, commands[i].purpose);
    char *inputs = help_of_inputs(&request->features);
    if (is_main)
        printf("\n%s\n", inputs);
    free(inputs);

    puts("\nOptions:");
    uint32_t feature = NO_INDEX;
    FOR_EACH (const struct bound_option, option, &request->options) {
        if (!(option_commands(option->spec) & command->bit))
            continue;
        if (option->feature != feature)
            printf("For %s:\n", request->features.items[option->feature].type->name);
        feature = option->feature;
        print_option(option->spec, &request->features);
    }
    puts("\nExit status: " EXIT_STATUS_HELP);
}
