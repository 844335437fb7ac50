#include "binary/debug_info.h"

#include "base/string_pool.h"
#include "binary/debug_sections.h"
#include "binary/split_dwarf.h"

#include <dwarf.h>

/* Deeper inlined calls are folded into their caller, so that the structure stays readable XML. */
enum { DEEPEST_FRAME = 400 };

struct indexed_range {
    struct address_range range;
    size_t owner;
};

struct range_index {
    ARRAY_FIELDS(struct indexed_range);
};

struct unit {
    Dwarf_Die lines; /* with split DWARF, the skeleton */
    Dwarf_Die root;
    bool is_sought_by_us; /* a split unit that libdw did not find */
    struct split_unit *split;
    bool is_indexed;
    ARRAY(Dwarf_Die) functions;
    struct range_index function_index;
};

struct debug_info {
    Dwarf *dwarf;
    struct split_dwarf *split;
    bool lacks_split_unit;
    uint64_t lowest_address; /* the linker moves discarded code's ranges to about 0 */
    ARRAY(struct unit) units;
    /* Our own: libdw's needs .debug_aranges, which Clang omits. */
    struct range_index unit_index;
    struct string_pool paths;
    struct pair_map path_numbers; /* by the address of libdw's string */
};

static void index_ranges(const struct debug_info *info, const struct unit *unit,
                         struct range_index *index, Dwarf_Die *die, size_t owner)
{
    Dwarf_Addr base;
    struct indexed_range entry = {.owner = owner};
    for (ptrdiff_t at = unit->split ? split_unit_first_range(unit->split, die, &base) : 0;
         (at = dwarf_ranges(die, at, &base, &entry.range.start, &entry.range.end)) > 0;)
        if (entry.range.start > info->lowest_address && entry.range.start < entry.range.end)
            ARRAY_PUSH(index, entry);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct indexed_range *a = left;
    const struct indexed_range *b = right;
    int order = compare_u64(a->range.start, b->range.start);
    return order ? order : compare_u64(b->owner, a->owner);
}

static const struct indexed_range *find_range(const struct range_index *index, uint64_t address)
{
    size_t below = ARRAY_COUNT_AT_OR_BELOW(index, address);
    return below > 0 && range_holds(index->items[below - 1].range, address)
               ? &index->items[below - 1]
               : NULL;
}

/* Returns whether any is a split unit that libdw did not find. */
static bool index_units(struct debug_info *info)
{
    bool has_sought_unit = false;
    struct unit unit = {0};
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(info->dwarf, at, &at, NULL, &type, &unit.lines, &unit.root) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit.is_sought_by_us = type == DW_UT_skeleton && !unit.root.addr;
        has_sought_unit |= unit.is_sought_by_us;
        if (type == DW_UT_compile || unit.is_sought_by_us)
            unit.root = unit.lines;
        index_ranges(info, &unit, &info->unit_index, &unit.lines, info->units.count);
        ARRAY_PUSH(&info->units, unit);
    }
    ARRAY_SORT(&info->unit_index, compare_ranges);
    return has_sought_unit;
}

struct debug_info *debug_info_open(struct elf_file *file, const char *binary_path,
                                   struct path_rules *rules)
{
    struct debug_info *info = allocate(1, sizeof *info);
    info->lowest_address = file->extent.start + 1;
    debug_sections_inflate(file);
    info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (info->dwarf && index_units(info))
        info->split = split_dwarf_open(file, binary_path, rules);
    if (info->units.count > 0)
        return info;
    debug_info_close(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        free(info->units.items[i].functions.items);
        free(info->units.items[i].function_index.items);
    }
    free(info->units.items);
    free(info->unit_index.items);
    string_pool_free(&info->paths);
    pair_map_free(&info->path_numbers);
    split_dwarf_close(info->split);
    dwarf_end(info->dwarf);
    free(info);
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
    const struct indexed_range *found = info ? find_range(&info->unit_index, address) : NULL;
    return found ? &info->units.items[found->owner] : NULL;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *name)
{
    if (!name)
        return NULL;
    uint64_t *number = pair_map_slot(&info->path_numbers, (uintptr_t)name, 0);
    if (*number == 0) {
        const char *folder = text_attribute(&unit->lines, DW_AT_comp_dir);
        /* libdw has already put a relative compile folder before some names. */
        char *joined = path_join(folder && !text_starts_with(name, folder) ? folder : "", name);
        char *normal = path_normalize(joined);
        *number = string_pool_number(&info->paths, normal) + 1;
        free(normal);
        free(joined);
    }
    return info->paths.strings.items[*number - 1];
}

struct source_position debug_info_line(struct debug_info *info, uint64_t address)
{
    struct unit *unit = find_unit(info, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->lines, address) : NULL;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_position){0};
    return (struct source_position){full_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                                    (uint32_t)line};
}

/* Not dwarf_decl_file, which takes DWARF 5's file 0 for "no file". */
static struct source_position read_position(struct debug_info *info, struct unit *unit,
                                            Dwarf_Die *die, unsigned file_name, unsigned line_name)
{
    struct source_position position = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &value) == 0)
        position.line = (uint32_t)value;

    Dwarf_Die owner;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &value) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, &version, NULL, NULL, NULL, NULL, NULL) ||
        (value == 0 && version < 5))
        return position;
    /* A split unit numbers its files as its skeleton's line table does. */
    if (dwarf_getsrcfiles(owner.addr == unit->root.addr ? &unit->lines : &owner, &files, NULL) == 0)
        position.file = full_path(info, unit, dwarf_filesrc(files, value, NULL, NULL));
    return position;
}

/* An entry whose children are yet to be visited. */
struct pending_die {
    Dwarf_Die die;
    uint32_t frame;
};

struct die_queue {
    ARRAY_FIELDS(struct pending_die);
};

static bool can_hold_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_functions(struct debug_info *info, struct unit *unit)
{
    if (unit->is_sought_by_us) {
        unit->split = split_dwarf_find(info->split, &unit->lines, &unit->root);
        info->lacks_split_unit |= !unit->split;
    }
    struct die_queue queue = {0};
    ARRAY_PUSH(&queue, (struct pending_die){.die = unit->root});
    while (queue.count > 0) {
        Dwarf_Die die;
        for (int status = dwarf_child(&queue.items[--queue.count].die, &die); status == 0;
             status = dwarf_siblingof(&die, &die)) {
            int tag = dwarf_tag(&die);
            size_t known = unit->function_index.count;
            if (tag == DW_TAG_subprogram)
                index_ranges(info, unit, &unit->function_index, &die, unit->functions.count);
            if (unit->function_index.count > known)
                ARRAY_PUSH(&unit->functions, die);
            if (can_hold_functions(tag))
                ARRAY_PUSH(&queue, (struct pending_die){.die = die});
        }
    }
    free(queue.items);
    ARRAY_SORT(&unit->function_index, compare_ranges);
    unit->is_indexed = true;
}

static struct source_frame read_frame(struct debug_info *info, struct unit *unit, Dwarf_Die *die)
{
    const char *linkage_name = text_attribute(die, DW_AT_linkage_name);
    return (struct source_frame){
        .name = text_attribute(die, DW_AT_name),
        .linkage_name = linkage_name ? linkage_name : text_attribute(die, DW_AT_MIPS_linkage_name),
        .declaration = read_position(info, unit, die, DW_AT_decl_file, DW_AT_decl_line),
    };
}

static uint32_t add_inlined_call(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                                 uint32_t caller, struct function_source *source)
{
    uint32_t number = (uint32_t)source->frames.count;
    struct source_frame frame = read_frame(info, unit, die);
    frame.parent = caller;
    frame.depth = source->frames.items[caller].depth + 1;
    frame.call = read_position(info, unit, die, DW_AT_call_file, DW_AT_call_line);
    ARRAY_PUSH(&source->frames, frame);

    struct range_index ranges = {0};
    index_ranges(info, unit, &ranges, die, number);
    for (size_t i = 0; i < ranges.count; i++)
        ARRAY_PUSH(&source->spans, ((struct frame_span){ranges.items[i].range, number}));
    free(ranges.items);
    return number;
}

static void read_inlined_calls(struct debug_info *info, struct unit *unit, Dwarf_Die function,
                               struct function_source *source)
{
    struct die_queue queue = {0};
    ARRAY_PUSH(&queue, (struct pending_die){.die = function});
    for (size_t next = 0; next < queue.count; next++) {
        uint32_t caller = queue.items[next].frame;
        struct pending_die child;
        for (int status = dwarf_child(&queue.items[next].die, &child.die); status == 0;
             status = dwarf_siblingof(&child.die, &child.die)) {
            int tag = dwarf_tag(&child.die);
            bool is_call = tag == DW_TAG_inlined_subroutine &&
                           source->frames.items[caller].depth < DEEPEST_FRAME;
            child.frame =
                is_call ? add_inlined_call(info, unit, &child.die, caller, source) : caller;
            if (is_call || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                tag == DW_TAG_catch_block)
                ARRAY_PUSH(&queue, child);
        }
    }
    free(queue.items);
}

static bool is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

struct function_source debug_info_function(struct debug_info *info, uint64_t address)
{
    struct function_source source = {0};
    ARRAY_PUSH(&source.frames, (struct source_frame){0});
    struct unit *unit = find_unit(info, address);
    if (unit && !unit->is_indexed)
        index_functions(info, unit);
    const struct indexed_range *found = unit ? find_range(&unit->function_index, address) : NULL;
    if (found) {
        Dwarf_Die *die = &unit->functions.items[found->owner];
        source.is_fortran = is_fortran(dwarf_srclang(&unit->root));
        source.frames.items[0] = read_frame(info, unit, die);
        read_inlined_calls(info, unit, *die, &source);
    }
    return source;
}

void function_source_free(struct function_source *source)
{
    free(source->frames.items);
    free(source->spans.items);
}

bool debug_info_lacks_split_unit(const struct debug_info *info)
{
    return info && info->lacks_split_unit;
}
