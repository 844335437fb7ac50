#include "cli/options.h"

#include "cli/option_values.h"
#include "report/formats.h"

#define FIELD(member) .field = offsetof(struct request, member)
#define SWITCH(member) FIELD(member), .read = option_switch
#define OPERATION_OF(command_bits) .role = OPTION_OPERATION, .commands = (command_bits)

enum { FOR_WRITERS = FOR_ALL & ~(FOR_INFO | FOR_DIFF) };

// clang-format off
const struct option_spec core_options[] = {
    {"output", "PATH", "where to write; a result goes to hpcmem-database",
     FIELD(output), .read = option_text, OPERATION_OF(FOR_WRITERS), .letter = 'o'},
    {"force", NULL, "replace earlier output of the same kind",
     SWITCH(force), OPERATION_OF(FOR_WRITERS)},
    {"analysis", "LIST", "what to compute",
     FIELD(scan.analyses), .choices = list_analyses, .only_chooses_rows = true,
     .need = &need_analysis_input, .letter = 'a'},
    {"format", "LIST", "what to write",
     FIELD(report.formats), .choices = list_formats, .letter = 'f'},

    {"line-size", "SIZE", "bytes in a cache line", "64",
     FIELD(scan.line_size), .read = read_line_size, .spell = spell_count, .settings_row = 1,
     .need = &need_addresses},
    {"top", "N|all", "rows in each top list", "10",
     FIELD(scan.top), .read = read_top, .spell = spell_count, .settings_row = 3,
     .only_chooses_rows = true, .commands = FOR_ANALYZE | FOR_DIFF},
    {"merge-processes", NULL, "add up equal addresses of different processes",
     SWITCH(scan.merge_processes), .spell = spell_switch, .settings_row = 4,
     .need = &need_addresses},
    {"ranks", "LIST", "analyze only these ranks, such as 0,4-7",
     FIELD(scan.selection.ranks), .read = read_numbers, .spell = spell_text, .settings_row = 10},
    {"threads", "LIST", "and only these threads of each process, from 0",
     FIELD(scan.selection.threads), .read = read_numbers, .spell = spell_text, .settings_row = 11},
    {"start-at", "FUNCTION", "leave out what a process does before it first enters this",
     FIELD(scan.selection.functions[CUT_START]), .read = option_text, .spell = spell_text,
     .settings_row = 12, .need = &need_addresses},
    {"stop-at", "FUNCTION", "and what it does from its next entry of this on",
     FIELD(scan.selection.functions[CUT_STOP]), .read = option_text, .spell = spell_text,
     .settings_row = 13, .need = &need_addresses},

    {"keep-going", NULL, "leave out damaged inputs, and list them in the result",
     SWITCH(ingest.keeps_going), .commands = FOR_READERS},
    {"rank-from", "PATTERN", "where an input's path has its MPI rank, such as rank%d/",
     FIELD(ingest.rank_pattern), .read = option_text, .commands = FOR_READERS},

    {"structure", "FILE", "take a module's structure from this XML file",
     FIELD(structure_files), .read = add_text, .role = OPTION_ELEMENT, .letter = 'S'},
    {"include", "DIR", "look for moved files here; DIR/+ searches subfolders",
     FIELD(rules), .read = add_search_folder, .commands = FOR_READERS | FOR_STRUCT,
     .role = OPTION_ELEMENT, .letter = 'I'},
    {"replace-path", "OLD=NEW", "rewrite the leading folders of recorded paths",
     FIELD(rules), .read = add_replacement, .commands = FOR_READERS, .role = OPTION_ELEMENT,
     .letter = 'R'},
    {"no-symbols", NULL, "attribute to modules only, and open no binary", SWITCH(no_symbols)},

    {"category", "KIND=PATTERN",
     "count modules or functions as application, MPI, OpenMP, loader or system",
     FIELD(metrics.categories), .read = add_category},
    {"derive", "NAME=EXPR", "add a metric, such as bytes=bytes_read+bytes_written",
     FIELD(metrics), .read = add_derivation, .role = OPTION_ELEMENT},
    {"metric", "MODE", "how metrics are spread",
     FIELD(metrics.modes), .choices = list_modes, .letter = 'M'},
    {"sort", "METRIC", "order scopes by this metric, instead of the cost or, in diff, the misses",
     FIELD(metrics.sort), .read = option_text, .commands = FOR_ANALYZE | FOR_DIFF},
    {"sections", "LIST", "what experiment.txt shows",
     FIELD(report.sections), .choices = list_text_sections},
    {"title", "TEXT", "the result's title",
     FIELD(title), .read = option_text, .role = OPTION_ELEMENT},
    {"config", "FILE", "take inputs and options from a config.xml", OPERATION_OF(FOR_ANALYZE)},

    {"tracer", "NAME", "hpcmem, drmemtrace or lackey (default: the first that can)",
     FIELD(recording.tracer), .read = option_text, OPERATION_OF(FOR_RECORD)},
    {"skip", "N", "leave out each thread's first N accesses",
     FIELD(recording.window.skip), .read = read_skip, OPERATION_OF(FOR_RECORD)},
    {"length", "N", "then record N of them; drmemtrace counts instructions",
     FIELD(recording.window.length), .read = read_amount, OPERATION_OF(FOR_RECORD)},
    {"period", "N", "start such a burst every N",
     FIELD(recording.window.period), .read = read_amount, OPERATION_OF(FOR_RECORD)},
    {"max-size", "SIZE", "end a rank's trace when its part of the store is this large",
     FIELD(recording.max_size), .read = read_amount, OPERATION_OF(FOR_RECORD)},

    {"fail-above", "METRIC=PERCENT", "exit with 3 if the metric's total grew by more",
     FIELD(growth_limits), .read = add_growth_limit, OPERATION_OF(FOR_DIFF)},
    {"csv", NULL, "print every change, as CSV", SWITCH(wants_csv), OPERATION_OF(FOR_DIFF)},
    {"verify", NULL, "read the whole store and check its checksums",
     SWITCH(wants_verification), OPERATION_OF(FOR_INFO)},

    {"memory", "SIZE|none", "the most that a rank may use (default: its share of the node's memory)",
     FIELD(memory), .read = read_memory, OPERATION_OF(FOR_READERS)},
    {"progress", NULL, "report progress every second, not every ten",
     SWITCH(verbosity.shows_progress), OPERATION_OF(FOR_ALL & ~(FOR_STRUCT | FOR_DIFF))},
    {"stats", NULL, "print hpcmem's own phase times and memory",
     SWITCH(wants_stats), OPERATION_OF(FOR_READERS)},
    {"quiet", NULL, "print only warnings and errors",
     SWITCH(verbosity.is_quiet), OPERATION_OF(FOR_ALL), .letter = 'q'},
    {"verbose", NULL, "say what each input file was taken for",
     SWITCH(verbosity.is_verbose), OPERATION_OF(FOR_READERS | FOR_INFO), .letter = 'v'},
    {"help", NULL, "print this help",
     SWITCH(wants_help), OPERATION_OF(FOR_ALL | FOR_CC), .letter = 'h'},
    {"version", NULL, "print the version",
     SWITCH(wants_version), OPERATION_OF(FOR_ALL), .letter = 'V'},
    {0},
};
// clang-format on
