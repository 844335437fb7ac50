#include "structure/loop_lines.h"

struct loop_source_file {
    struct loop_statements loops;
    struct u32_array lines_before; /* by loop: the last line with code before its own */
};

/* What is known of each loop of the machine code. */
struct fit {
    uint32_t statement; /* NO_INDEX for none */
    bool is_at_header;
    uint32_t inner; /* the statement of a loop inside it, or NO_INDEX */
};

static struct loop_source_file read_file(const char *name, struct path_rules *rules)
{
    char *path = path_rules_rewrite(rules, name);
    struct text_list found = path_rules_candidates(rules, path);
    struct tokens tokens = found.count > 0 ? tokens_read(found.items[0]) : (struct tokens){0};
    struct loop_source_file file = {.loops = loop_statements_find(&tokens)};
    FOR_EACH (const struct loop_statement, loop, &file.loops)
        ARRAY_PUSH(&file.lines_before, tokens_line_before(&tokens, loop->line));
    tokens_free(&tokens);
    text_list_free(&found);
    free(path);
    return file;
}

static const struct loop_source_file *find_file(struct loop_sources *sources, const char *name)
{
    uint32_t number = string_pool_number(&sources->names, name);
    if (number == sources->files.count)
        ARRAY_PUSH(&sources->files, read_file(name, sources->rules));
    return &sources->files.items[number];
}

/* The line of a directive counts as that of the loop which follows it. */
static struct fit first_fit(const struct loop_source_file *file, uint32_t line)
{
    const struct loop_statement *loops = file->loops.items;
    size_t next;
    COUNT_LEADING(next, file->loops.count, index, loops[index].line <= line);
    if (next < file->loops.count && file->lines_before.items[next] < line)
        return (struct fit){(uint32_t)next, true, NO_INDEX};
    uint32_t statement = loop_statement_at(&file->loops, line);
    return (struct fit){
        statement, statement != NO_INDEX && line <= loops[statement].header_end_line, NO_INDEX};
}

static bool is_taken_further_out(const struct placed_loop *loops, const struct fit *fits,
                                 uint32_t loop, uint32_t statement)
{
    for (uint32_t outer = loops[loop].parent; outer != NO_INDEX; outer = loops[outer].parent)
        if (fits[outer].is_at_header && fits[outer].statement == statement)
            return true;
    return false;
}

/* A loop that would be the same statement as one inside it is the next one out, if that is free.
 * A loop in the body of a statement that is taken comes from a macro or an array expression. */
static uint32_t choose_statement(const struct loop_statements *statements,
                                 const struct placed_loop *loops, const struct fit *fits,
                                 uint32_t loop, bool is_parallel_region)
{
    struct fit fit = fits[loop];
    if (fit.statement == NO_INDEX)
        return NO_INDEX;
    if (!fit.is_at_header && !is_parallel_region &&
        is_taken_further_out(loops, fits, loop, fit.statement))
        return NO_INDEX;
    bool is_inner_one =
        fit.inner != NO_INDEX &&
        (fit.statement == fit.inner ||
         (!fit.is_at_header && fit.statement > fit.inner &&
          statements->items[fit.statement].end_line <= statements->items[fit.inner].end_line));
    if (!is_inner_one)
        return fit.statement;
    uint32_t outer = statements->items[fit.inner].parent;
    bool is_free = outer != NO_INDEX &&
                   statements->items[outer].line >= loops[loop].function_line &&
                   (is_parallel_region || !is_taken_further_out(loops, fits, loop, outer));
    return is_free ? outer : fit.inner;
}

void loop_lines_fit(struct loop_sources *sources, struct placed_loop *loops, size_t count,
                    bool is_parallel_region)
{
    struct fit *fits = allocate(count, sizeof *fits);
    for (size_t i = 0; i < count; i++)
        fits[i] = loops[i].line > 0 ? first_fit(find_file(sources, loops[i].file), loops[i].line)
                                    : (struct fit){NO_INDEX, false, NO_INDEX};
    for (uint32_t i = (uint32_t)count; i-- > 0;) {
        if (loops[i].line == 0)
            continue;
        const struct loop_statements *statements = &find_file(sources, loops[i].file)->loops;
        uint32_t chosen = choose_statement(statements, loops, fits, i, is_parallel_region);
        if (chosen == NO_INDEX || statements->items[chosen].line < loops[i].function_line)
            continue;
        loops[i].line = statements->items[chosen].line;
        loops[i].end_line = statements->items[chosen].end_line;
        loops[i].statement = chosen;
        if (loops[i].parent != NO_INDEX)
            fits[loops[i].parent].inner = (uint32_t)min_u64(fits[loops[i].parent].inner, chosen);
    }
    free(fits);
}

void loop_sources_free(struct loop_sources *sources)
{
    FOR_EACH (struct loop_source_file, file, &sources->files) {
        free(file->loops.items);
        free(file->lines_before.items);
    }
    free(sources->files.items);
    string_pool_free(&sources->names);
}
