/* Builds scopes from a binary: DWARF gives lines and inlined calls, control flow gives loops. */
#include "binary/loops.h"
#include "structure/loop_lines.h"
#include "structure/module_structure.h"

#include <inttypes.h>
#include <string.h>

struct loop_source {
    uint32_t frame;   /* the function or inlined call that the loop was written in */
    uint32_t control; /* the instruction whose line names the loop */
    uint32_t scope;
    uint32_t first_inner; /* 0 for none, as with the next */
    uint32_t next_sibling;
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
    struct placed_loop *places; /* by loop */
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

static bool frame_holds(const struct recovery *recovery, uint32_t outer, uint32_t inner)
{
    return common_frame(recovery, outer, inner) == outer;
}

/* The optimizer leaves a few of a caller's instructions in the loops of an inlined function. So a
 * loop belongs to the frame of its branch, if that frame has its inner loops or most of its code.
 */
static void settle_frames(struct recovery *recovery)
{
    const struct loop_nest *nest = &recovery->nest;
    const uint32_t *first = recovery->graph.first_instruction;
    struct loop_source *loops = recovery->loops;
    int64_t *majorities = allocate(nest->loops.count, sizeof *majorities);
    for (uint32_t node = 0; node + 1 < recovery->graph.nodes; node++) {
        uint32_t loop = nest->loop_of[node];
        for (uint32_t i = first[node];
             loop > 0 && loops[loop].control != NO_INDEX && i < first[node + 1]; i++)
            majorities[loop] +=
                frame_holds(recovery, recovery->frames[loops[loop].control], recovery->frames[i])
                    ? 1
                    : -1;
    }
    for (uint32_t i = (uint32_t)nest->loops.count; i-- > 1;) {
        struct loop_source *loop = &loops[i];
        if (loop->control != NO_INDEX && (loop->first_inner || majorities[i] > 0))
            loop->frame = recovery->frames[loop->control];
        for (uint32_t inner = loop->first_inner; inner; inner = loops[inner].next_sibling)
            loop->frame = common_frame(recovery, loop->frame, loops[inner].frame);
        loop->next_sibling = loops[nest->loops.items[i].parent].first_inner;
        loops[nest->loops.items[i].parent].first_inner = i;
    }
    free(majorities);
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
    settle_frames(recovery);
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
    if (frame == holder->frame || !frame_holds(recovery, holder->frame, frame))
        return holder->scope;
    uint32_t scope = (uint32_t)pair_map_get(&recovery->frame_scopes, loop, frame);
    if (scope == 0) {
        uint32_t caller = scope_of(recovery, loop, recovery->source.frames.items[frame].parent);
        scope = add_inlined_call(recovery, caller, frame);
        *pair_map_slot(&recovery->frame_scopes, loop, frame) = scope;
    }
    return scope;
}

static uint32_t header_instruction(const struct recovery *recovery, uint32_t loop)
{
    return (uint32_t)min_u64(
        recovery->graph.first_instruction[recovery->nest.loops.items[loop].header],
        recovery->code.instructions.count - 1);
}

static void place_loops(struct recovery *recovery, struct loop_sources *sources)
{
    struct scope function = recovery->structure->tree.scopes.items[recovery->loops[0].scope];
    recovery->places = allocate(recovery->nest.loops.count, sizeof *recovery->places);
    for (uint32_t i = 1; i < recovery->nest.loops.count; i++) {
        uint32_t parent = recovery->nest.loops.items[i].parent;
        struct loop_source *loop = &recovery->loops[i];
        if (loop->frame == NO_INDEX)
            loop->frame = recovery->loops[parent].frame;
        struct source_position position =
            recovery->positions[loop->control == NO_INDEX ? header_instruction(recovery, i)
                                                          : loop->control];
        struct source_position home = loop->frame > 0
                                          ? recovery->source.frames.items[loop->frame].declaration
                                          : (struct source_position){recovery->file, function.line};
        const char *file = file_or(position.file, recovery->file);
        bool is_nested = parent > 0 && recovery->loops[parent].frame == loop->frame &&
                         recovery->places[parent].file == file;
        recovery->places[i] = (struct placed_loop){
            .parent = is_nested ? parent : NO_INDEX,
            .file = file,
            .function_line = home.file == file ? home.line : 0,
            .line = position.line,
        };
    }
    loop_lines_fit(sources, recovery->places, recovery->nest.loops.count,
                   is_parallel_region(function.linkage_name));
}

/* All that came from one loop statement, such as a vector body and its remainder, is one scope. */
static void add_loops(struct recovery *recovery)
{
    struct pair_map addresses = {0};
    for (uint32_t i = 1; i < recovery->nest.loops.count; i++) {
        const struct placed_loop *place = &recovery->places[i];
        const struct placed_loop *outer =
            place->parent == NO_INDEX ? NULL : &recovery->places[place->parent];
        if (outer && outer->end_line && place->end_line && outer->statement == place->statement) {
            recovery->loops[i].scope = recovery->loops[place->parent].scope;
            continue;
        }
        uint32_t holder =
            scope_of(recovery, recovery->nest.loops.items[i].parent, recovery->loops[i].frame);
        uint64_t *address =
            pair_map_slot(&addresses, (uint64_t)holder << 32 | place->line, (uintptr_t)place->file);
        if (*address == 0 || place->line == 0)
            *address =
                recovery->code.instructions.items[header_instruction(recovery, i)].address + 1;
        struct scope scope = {
            .kind = SCOPE_LOOP,
            .file = place->file,
            .line = place->line,
            .end_line = place->end_line,
            .address = *address - 1,
        };
        recovery->loops[i].scope = scope_tree_child(&recovery->structure->tree, holder, scope);
    }
    pair_map_free(&addresses);
}

static bool is_in_body(const struct recovery *recovery, uint32_t loop, uint32_t instruction)
{
    const struct placed_loop *place = &recovery->places[loop];
    struct source_position position = recovery->positions[instruction];
    uint32_t frame = recovery->frames[instruction];
    while (place->end_line && frame > recovery->loops[loop].frame) {
        position = recovery->source.frames.items[frame].call;
        frame = recovery->source.frames.items[frame].parent;
    }
    return frame == recovery->loops[loop].frame && position.file == place->file &&
           place->line < position.line && position.line <= place->end_line;
}

/* Iterations that the compiler has peeled off still count for their loop. */
static uint32_t loop_as_written(const struct recovery *recovery, uint32_t loop,
                                uint32_t instruction)
{
    for (uint32_t inner = recovery->loops[loop].first_inner; inner;) {
        if (is_in_body(recovery, inner, instruction)) {
            loop = inner;
            inner = recovery->loops[inner].first_inner;
        } else {
            inner = recovery->loops[inner].next_sibling;
        }
    }
    return loop;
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
    uint32_t holder = scope_of(recovery, loop_as_written(recovery, loop, instruction),
                               recovery->frames[instruction]);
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
                             const struct u64_array *addresses, struct loop_sources *sources,
                             struct module_structure *structure)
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
    place_loops(&recovery, sources);
    add_loops(&recovery);
    add_lines(&recovery);

    pair_map_free(&recovery.frame_scopes);
    free(recovery.places);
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
    struct loop_sources sources = {.rules = program->rules};
    for (uint32_t part = 0; part < functions->parts.count; part++)
        if (addresses ? wanted[part] : functions->parts.items[part].main_part == part)
            recover_function(program, part, addresses, &sources, &structure);
    loop_sources_free(&sources);
    module_structure_finish(&structure);
    free(wanted);
    return structure;
}
