/* Builds scopes from a binary: DWARF gives lines and inlined calls, control flow gives loops. */
#include "binary/loops.h"
#include "structure/module_structure.h"

#include <inttypes.h>
#include <string.h>

struct loop_source {
    uint32_t frame;   /* the deepest one that holds all of the loop's instructions */
    uint32_t control; /* the instruction whose line names the loop */
    uint32_t scope;
};

/* The work on one function. */
struct recovery {
    struct program *program;
    struct module_structure *structure;
    struct machine_code code;
    struct function_source source;
    struct flow_graph graph;
    struct loop_nest nest;
    struct source_position *positions; /* by instruction */
    uint32_t *frames;                  /* by instruction */
    struct loop_source *loops;
    const char *file;
    struct pair_map frame_scopes; /* by loop and frame */
};

static const char *file_or(const char *file, const char *fallback)
{
    return file ? file : fallback;
}

static char *frame_name(const struct source_frame *frame)
{
    if (frame->linkage_name && (!frame->name || text_starts_with(frame->linkage_name, "_Z")))
        return symbol_display_name(frame->linkage_name);
    return text_copy(frame->name ? frame->name : UNKNOWN_FUNCTION);
}

/* The symbol is the name that users know (malloc, where DWARF says __GI___libc_malloc), except
 * for Fortran and for the compiler's clones such as sweep.constprop.0. */
static char *function_name(const struct function_part *part, const struct function_source *source)
{
    const struct source_frame *frame = &source->frames.items[0];
    if (part->is_stub) {
        char *name = symbol_display_name(part->symbol ? part->symbol : "<stub>");
        text_append(&name, "@plt");
        return name;
    }
    bool prefers_source = !part->symbol || source->is_fortran ||
                          (strchr(part->symbol, '.') && !text_starts_with(part->symbol, "_Z"));
    if (frame->name && prefers_source)
        return frame_name(frame);
    return part->symbol ? symbol_display_name(part->symbol)
                        : text_format(UNKNOWN_FUNCTION " 0x%" PRIx64, part->range.start);
}

static uint32_t add_function(struct recovery *recovery, const struct function_part *part)
{
    struct scope_tree *tree = &recovery->structure->tree;
    struct source_position position = recovery->source.frames.items[0].declaration;
    if (!position.file || !position.line)
        position = debug_info_line(recovery->program->debug, part->range.start);
    recovery->file = file_or(position.file, UNKNOWN_FILE);
    char *name = function_name(part, &recovery->source);
    struct scope function = {
        .kind = SCOPE_FUNCTION,
        .name = name,
        .linkage_name = part->is_stub ? NULL : part->symbol,
        .file = recovery->file,
        .line = position.line,
        .address = part->range.start,
    };
    uint32_t file =
        scope_tree_child(tree, 0, (struct scope){.kind = SCOPE_FILE, .file = recovery->file});
    uint32_t scope = scope_tree_child(tree, file, function);
    free(name);
    return scope;
}

static void describe_instructions(struct recovery *recovery)
{
    const struct machine_instruction *instructions = recovery->code.instructions.items;
    size_t count = recovery->code.instructions.count;
    recovery->positions = allocate(count, sizeof *recovery->positions);
    recovery->frames = allocate(count, sizeof *recovery->frames);
    for (size_t i = 0; recovery->program->debug && i < count; i++)
        recovery->positions[i] = debug_info_line(recovery->program->debug, instructions[i].address);
    for (size_t s = 0; s < recovery->source.spans.count; s++) {
        struct frame_span span = recovery->source.spans.items[s];
        for (size_t i = ARRAY_COUNT_AT_OR_BELOW(&recovery->code.instructions, span.range.start - 1);
             i < count && instructions[i].address < span.range.end; i++)
            recovery->frames[i] = span.frame;
    }
}

static uint32_t common_frame(const struct recovery *recovery, uint32_t a, uint32_t b)
{
    const struct source_frame *frames = recovery->source.frames.items;
    if (a == NO_INDEX || b == NO_INDEX)
        return a == NO_INDEX ? b : a;
    while (a != b) {
        if (frames[a].depth > frames[b].depth)
            a = frames[a].parent;
        else
            b = frames[b].parent;
    }
    return a;
}

/* The loop statement is the first line among the least inlined of its controlling branches. */
static bool names_loop_better(const struct recovery *recovery, uint32_t offered, uint32_t known)
{
    if (known == NO_INDEX || recovery->positions[known].line == 0)
        return true;
    if (recovery->positions[offered].line == 0)
        return false;
    const struct source_frame *frames = recovery->source.frames.items;
    const struct machine_instruction *instructions = recovery->code.instructions.items;
    int order =
        (instructions[known].flow == FLOW_BRANCH) - (instructions[offered].flow == FLOW_BRANCH);
    order = order ? order
                  : compare_u64(frames[recovery->frames[offered]].depth,
                                frames[recovery->frames[known]].depth);
    return order ? order < 0 : recovery->positions[offered].line < recovery->positions[known].line;
}

static void describe_loops(struct recovery *recovery)
{
    const struct flow_graph *graph = &recovery->graph;
    const struct loop_nest *nest = &recovery->nest;
    struct loop_source *loops = recovery->loops = allocate(nest->loops.count, sizeof *loops);
    for (size_t i = 1; i < nest->loops.count; i++)
        loops[i] = (struct loop_source){.frame = NO_INDEX, .control = NO_INDEX};

    for (uint32_t node = 0; node + 1 < graph->nodes; node++) {
        struct loop_source *loop = &loops[nest->loop_of[node]];
        uint32_t last = graph->first_instruction[node + 1] - 1;
        if (loop == loops)
            continue;
        for (uint32_t i = graph->first_instruction[node]; i <= last; i++)
            if (recovery->code.instructions.items[i].flow != FLOW_PADDING)
                loop->frame = common_frame(recovery, loop->frame, recovery->frames[i]);
        if (loop_nest_is_control(nest, graph, node) &&
            names_loop_better(recovery, last, loop->control))
            loop->control = last;
    }
    for (size_t i = nest->loops.count; i-- > 1;) {
        struct loop_source *parent = &loops[nest->loops.items[i].parent];
        parent->frame = common_frame(recovery, parent->frame, loops[i].frame);
    }
}

static uint32_t add_inlined_call(struct recovery *recovery, uint32_t parent, uint32_t frame_number)
{
    const struct source_frame *frame = &recovery->source.frames.items[frame_number];
    char *name = frame_name(frame);
    struct scope call = {
        .kind = SCOPE_INLINE,
        .name = name,
        .file = file_or(frame->declaration.file, UNKNOWN_FILE),
        .line = frame->declaration.line,
        .call_file = file_or(frame->call.file, UNKNOWN_FILE),
        .call_line = frame->call.line,
    };
    uint32_t scope = scope_tree_child(&recovery->structure->tree, parent, call);
    free(name);
    return scope;
}

/* The scope of an inlined frame inside a loop, with the calls between the two. Recursion is
 * bounded by the depth limit on frames. */
// NOLINTNEXTLINE(misc-no-recursion)
static uint32_t scope_of(struct recovery *recovery, uint32_t loop, uint32_t frame)
{
    const struct loop_source *holder = &recovery->loops[loop];
    if (frame == holder->frame || common_frame(recovery, frame, holder->frame) != holder->frame)
        return holder->scope;
    uint32_t scope = (uint32_t)pair_map_get(&recovery->frame_scopes, loop, frame);
    if (scope == 0) {
        uint32_t caller = scope_of(recovery, loop, recovery->source.frames.items[frame].parent);
        scope = add_inlined_call(recovery, caller, frame);
        *pair_map_slot(&recovery->frame_scopes, loop, frame) = scope;
    }
    return scope;
}

static void add_loops(struct recovery *recovery)
{
    for (uint32_t i = 1; i < recovery->nest.loops.count; i++) {
        const struct loop *loop = &recovery->nest.loops.items[i];
        struct loop_source *source = &recovery->loops[i];
        if (source->frame == NO_INDEX)
            source->frame = recovery->loops[loop->parent].frame;
        uint32_t header = (uint32_t)min_u64(recovery->graph.first_instruction[loop->header],
                                            recovery->code.instructions.count - 1);
        struct source_position position =
            recovery->positions[source->control == NO_INDEX ? header : source->control];
        struct scope scope = {
            .kind = SCOPE_LOOP,
            .file = file_or(position.file, recovery->file),
            .line = position.line,
            .address = recovery->code.instructions.items[header].address,
        };
        source->scope = scope_tree_child(&recovery->structure->tree,
                                         scope_of(recovery, loop->parent, source->frame), scope);
    }
}

static bool continues_line(const struct recovery *recovery, uint32_t instruction)
{
    const struct source_position *position = &recovery->positions[instruction];
    return recovery->frames[instruction] == recovery->frames[instruction - 1] &&
           position->file == position[-1].file && position->line == position[-1].line;
}

static uint32_t add_line(struct recovery *recovery, uint32_t loop, uint32_t instruction)
{
    struct scope line = {
        .kind = SCOPE_LINE,
        .file = file_or(recovery->positions[instruction].file, recovery->file),
        .line = recovery->positions[instruction].line,
    };
    uint32_t holder = scope_of(recovery, loop, recovery->frames[instruction]);
    return scope_tree_child(&recovery->structure->tree, holder, line);
}

/* Covers each run of adjacent instructions that share their loop, frame and line. */
static void add_lines(struct recovery *recovery)
{
    const struct machine_instruction *instructions = recovery->code.instructions.items;
    const uint32_t *first = recovery->graph.first_instruction;
    struct address_range run = {0};
    uint32_t line = NO_INDEX;
    uint32_t run_loop = NO_INDEX;
    for (uint32_t node = 0; node < recovery->graph.nodes; node++) {
        uint32_t loop = recovery->nest.loop_of[node];
        for (uint32_t i = first[node]; i < first[node + 1]; i++) {
            if (loop != run_loop || instructions[i].address != run.end ||
                !continues_line(recovery, i)) {
                module_structure_cover(recovery->structure, run, line);
                run.start = instructions[i].address;
                run_loop = loop;
                line = add_line(recovery, loop, i);
            }
            run.end = instructions[i].address + instructions[i].length;
        }
    }
    module_structure_cover(recovery->structure, run, line);
}

/* Call paths name a call by any of its bytes. */
static bool may_be_call(const struct machine_instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_SLOT ||
           instruction->flow == FLOW_STOP;
}

static void count_misfits(const struct machine_code *code, const struct u64_array *addresses,
                          struct module_structure *structure)
{
    const struct machine_instruction *instructions = code->instructions.items;
    size_t next = 0;
    for (size_t i = 0; i < code->instructions.count; i++) {
        uint64_t start = instructions[i].address;
        if (i == 0 || start != instructions[i - 1].address + instructions[i - 1].length)
            next = start ? ARRAY_COUNT_AT_OR_BELOW(addresses, start - 1) : 0;
        for (; next < addresses->count && addresses->items[next] < start + instructions[i].length;
             next++)
            structure->misfits += addresses->items[next] != start && !may_be_call(&instructions[i]);
    }
}

static void recover_function(struct program *program, uint32_t main_part,
                             const struct u64_array *addresses, struct module_structure *structure)
{
    const struct function_part *part = &program->functions.parts.items[main_part];
    struct recovery recovery = {
        .program = program,
        .structure = structure,
        .code = functions_decode(&program->functions, main_part),
        .source = debug_info_function(program->debug, part->range.start),
    };
    if (addresses)
        count_misfits(&recovery.code, addresses, structure);
    recovery.graph = flow_graph_build(&recovery.code, program->file, part->range.start);
    recovery.nest = loop_nest_find(&recovery.graph);
    describe_instructions(&recovery);
    describe_loops(&recovery);
    recovery.loops[0].scope = add_function(&recovery, part);
    add_loops(&recovery);
    add_lines(&recovery);

    pair_map_free(&recovery.frame_scopes);
    free(recovery.loops);
    free(recovery.frames);
    free(recovery.positions);
    loop_nest_free(&recovery.nest);
    flow_graph_free(&recovery.graph);
    function_source_free(&recovery.source);
    machine_code_free(&recovery.code);
}

struct module_structure structure_recover(struct program *program, const char *path,
                                          const struct u64_array *addresses)
{
    program_read_code(program);
    const struct functions *functions = &program->functions;
    bool *wanted = allocate(functions->parts.count, sizeof *wanted);
    for (size_t i = 0, part = 0; addresses && i < addresses->count; i++) {
        const struct function_part *parts = functions->parts.items;
        while (part < functions->parts.count && parts[part].range.end <= addresses->items[i])
            part++;
        if (part < functions->parts.count && parts[part].range.start <= addresses->items[i])
            wanted[parts[part].main_part] = true;
    }
    struct module_structure structure = module_structure_create(path, program->file->build_id);
    for (uint32_t part = 0; part < functions->parts.count; part++)
        if (addresses ? wanted[part] : functions->parts.items[part].main_part == part)
            recover_function(program, part, addresses, &structure);
    module_structure_finish(&structure);
    free(wanted);
    return structure;
}
