#include "binary/functions.h"

#include "base/string_pool.h"

#include <string.h>

static const char *slot_name(const struct functions *functions, uint64_t slot)
{
    const struct symbol *symbol = symbol_at(&functions->symbols->slots, slot);
    return symbol ? symbol->name : NULL;
}

/* Each jump through a slot marks a stub, and names it. */
static void add_stubs(struct functions *functions, struct address_range section, uint64_t size)
{
    struct machine_code code = {0};
    for (uint64_t start = section.start; start < section.end; start += size) {
        struct function_part stub = {
            .range = {start, min_u64(start + size, section.end)},
            .is_stub = true,
        };
        code.instructions.count = 0;
        machine_code_decode(&code, functions->file, stub.range);
        for (size_t i = 0; i < code.instructions.count && !stub.symbol; i++)
            if (code.instructions.items[i].flow == FLOW_JUMP_SLOT)
                stub.symbol = slot_name(functions, code.instructions.items[i].target);
        ARRAY_PUSH(&functions->parts, stub);
    }
    machine_code_free(&code);
}

/* A symbol without a size reaches to whatever comes next. */
static void add_symbols(struct functions *functions, struct address_range section,
                        const struct address_ranges *unwind)
{
    const struct symbol_list *symbols = &functions->symbols->functions;
    size_t end = ARRAY_COUNT_AT_OR_BELOW(symbols, section.end - 1);
    for (size_t i = section.start ? ARRAY_COUNT_AT_OR_BELOW(symbols, section.start - 1) : 0;
         i < end; i++) {
        const struct symbol *symbol = &symbols->items[i];
        struct function_part part = {
            .range = symbol->range, .symbol = symbol->name, .object_file = symbol->object_file};
        if (part.range.end == part.range.start) {
            size_t next = ARRAY_COUNT_AT_OR_BELOW(unwind, part.range.start);
            part.range.end = min_u64(i + 1 < end ? symbol[1].range.start : NO_VALUE,
                                     next < unwind->count ? unwind->items[next].start : NO_VALUE);
        }
        part.range.end = min_u64(part.range.end, section.end);
        ARRAY_PUSH(&functions->parts, part);
    }
}

static void add_unnamed(struct functions *functions, struct address_range section,
                        const struct address_ranges *unwind)
{
    for (size_t i = 0; i < unwind->count; i++)
        if (range_holds(section, unwind->items[i].start) && unwind->items[i].end <= section.end)
            ARRAY_PUSH(&functions->parts, (struct function_part){.range = unwind->items[i]});
}

static int compare_parts(const void *left, const void *right)
{
    const struct function_part *a = left;
    const struct function_part *b = right;
    int order = compare_u64(a->range.start, b->range.start);
    order = order ? order : !a->symbol - !b->symbol;
    return order ? order : compare_u64(b->range.end, a->range.end);
}

static void remove_overlaps(struct functions *functions)
{
    ARRAY_SORT(&functions->parts, compare_parts);
    size_t kept = 0;
    for (size_t i = 0; i < functions->parts.count; i++) {
        struct function_part part = functions->parts.items[i];
        struct function_part *last = kept ? &functions->parts.items[kept - 1] : NULL;
        if (last && part.range.start < last->range.end) {
            if (last->symbol || !part.symbol)
                continue;
            last->range.end = part.range.start;
        }
        part.main_part = (uint32_t)kept;
        part.next_part = NO_INDEX;
        functions->parts.items[kept++] = part;
    }
    functions->parts.count = kept;
}

static uint32_t number_stem(struct string_pool *stems, const char *symbol)
{
    const char *suffix = symbol ? strstr(symbol, ".cold") : NULL;
    if (!suffix)
        return NO_INDEX;
    char *stem = text_copy_prefix(symbol, (size_t)(suffix - symbol));
    uint32_t number = string_pool_number(stems, stem);
    free(stem);
    return number;
}

/* NAME.cold belongs to the NAME of its own object file, or else to the global one. */
static void link_cold_parts(struct functions *functions)
{
    struct function_part *parts = functions->parts.items;
    struct string_pool names = {0};
    struct pair_map owners = {0};
    for (size_t i = 0; i < functions->parts.count; i++)
        number_stem(&names, parts[i].symbol);
    for (size_t i = 0; names.strings.count > 0 && i < functions->parts.count; i++) {
        if (!parts[i].symbol || parts[i].is_stub || !string_pool_has(&names, parts[i].symbol))
            continue;
        uint32_t name = string_pool_number(&names, parts[i].symbol);
        *pair_map_slot(&owners, name, parts[i].object_file) = i + 1;
        /* The linker turns hidden globals into locals of a last, nameless file. */
        *pair_map_slot(&owners, name, NO_VALUE) = i + 1;
    }
    for (uint32_t i = 0; i < functions->parts.count; i++) {
        uint32_t name = number_stem(&names, parts[i].symbol);
        if (name == NO_INDEX)
            continue;
        uint64_t owner = pair_map_get(&owners, name, parts[i].object_file);
        owner = owner ? owner : pair_map_get(&owners, name, 0);
        owner = owner ? owner : pair_map_get(&owners, name, NO_VALUE);
        if (owner) {
            parts[i].main_part = (uint32_t)(owner - 1);
            parts[i].next_part = parts[owner - 1].next_part;
            parts[owner - 1].next_part = i;
        }
    }
    pair_map_free(&owners);
    string_pool_free(&names);
}

struct functions functions_find(const struct elf_file *file, const struct symbols *symbols)
{
    enum { USUAL_STUB_SIZE = 16 };
    struct functions functions = {.file = file, .symbols = symbols};
    struct address_ranges unwind = unwind_read_ranges(file);
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *at = NULL; (at = elf_file_next_section(file, at, &header, &name));) {
        struct address_range section = {header.sh_addr, header.sh_addr + header.sh_size};
        if (!(header.sh_flags & SHF_EXECINSTR) || section.start >= section.end ||
            !elf_file_bytes(file, section.start, header.sh_size))
            continue;
        if (text_starts_with(name, ".plt") || text_equal(name, ".iplt")) {
            add_stubs(&functions, section,
                      header.sh_entsize >= 8 ? header.sh_entsize : USUAL_STUB_SIZE);
        } else {
            add_symbols(&functions, section, &unwind);
            add_unnamed(&functions, section, &unwind);
        }
    }
    free(unwind.items);
    remove_overlaps(&functions);
    link_cold_parts(&functions);
    return functions;
}

void functions_free(struct functions *functions)
{
    free(functions->parts.items);
}

uint32_t functions_holder(const struct functions *functions, uint64_t address)
{
    size_t below = ARRAY_COUNT_AT_OR_BELOW(&functions->parts, address);
    return below > 0 && range_holds(functions->parts.items[below - 1].range, address)
               ? functions->parts.items[below - 1].main_part
               : NO_INDEX;
}

static bool is_known_not_to_return(const char *name)
{
    static const char *const names[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "quick_exit",
        "err",
        "errx",
        "longjmp",
        "_longjmp",
        "siglongjmp",
        "pthread_exit",
        "__assert_fail",
        "__stack_chk_fail",
        "__chk_fail",
        "__fortify_fail",
        "__longjmp_chk",
        "_Unwind_Resume",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_bad_cast",
        "__cxa_bad_typeid",
        "__cxa_call_unexpected",
        "__cxa_throw_bad_array_new_length",
        "_ZSt9terminatev",
        "_gfortran_runtime_error",
        "_gfortran_runtime_error_at",
        "_gfortran_os_error",
        "_gfortran_os_error_at",
    };
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return name && ((text_starts_with(name, "_ZSt") && strstr(name, "__throw_")) ||
                    text_starts_with(name, "_gfortran_stop_") ||
                    text_starts_with(name, "_gfortran_error_stop_"));
}

static struct machine_code decode_parts(const struct functions *functions, uint32_t main_part,
                                        bool ends_at_return)
{
    struct u64_array order = {0};
    for (uint32_t part = main_part; part != NO_INDEX; part = functions->parts.items[part].next_part)
        ARRAY_PUSH(&order, part);
    u64_array_make_set(&order);
    struct machine_code code = {.ends_at_return = ends_at_return};
    for (size_t i = 0; i < order.count; i++)
        machine_code_decode(&code, functions->file, functions->parts.items[order.items[i]].range);
    free(order.items);
    return code;
}

static bool can_leave(const struct machine_code *code)
{
    enum flow last = FLOW_NEXT;
    FOR_EACH (const struct machine_instruction, instruction, &code->instructions) {
        enum flow flow = instruction->flow;
        if (flow == FLOW_RETURN || flow == FLOW_JUMP_SLOT || flow == FLOW_DISPATCH)
            return true;
        last = flow == FLOW_PADDING ? last : flow;
    }
    FOR_EACH (const struct machine_instruction, jump, &code->instructions)
        if ((jump->flow == FLOW_JUMP || jump->flow == FLOW_BRANCH) &&
            machine_code_find(code, jump->target) == NO_INDEX)
            return true;
    /* Hand-written code may run on into the next function. */
    return last == FLOW_NEXT || last == FLOW_BRANCH;
}

static void decide_returning(struct function_part *part, const struct machine_code *code)
{
    if (part->returning == RETURN_UNDECIDED)
        part->returning =
            is_known_not_to_return(part->symbol) || !can_leave(code) ? NEVER_RETURNS : RETURNS;
}

static bool never_returns(struct functions *functions, uint64_t address)
{
    uint32_t holder = functions_holder(functions, address);
    if (holder == NO_INDEX)
        return false;
    struct function_part *callee = &functions->parts.items[holder];
    if (callee->returning == RETURN_UNDECIDED) {
        struct machine_code code = decode_parts(functions, holder, true);
        decide_returning(callee, &code);
        machine_code_free(&code);
    }
    return callee->returning == NEVER_RETURNS;
}

struct machine_code functions_decode(struct functions *functions, uint32_t main_part)
{
    struct machine_code code = decode_parts(functions, main_part, false);
    decide_returning(&functions->parts.items[main_part], &code);
    FOR_EACH (struct machine_instruction, call, &code.instructions)
        if ((call->flow == FLOW_CALL && never_returns(functions, call->target)) ||
            (call->flow == FLOW_CALL_SLOT &&
             is_known_not_to_return(slot_name(functions, call->target))))
            call->flow = FLOW_STOP;
    return code;
}
