/* libdw gets each unit as an ELF file of its own. That exists in memory only, and its sections
 * point at the unit's parts of the real files. */
#include "binary/split_dwarf.h"

#include "base/number.h"
#include "binary/debug_sections.h"

#include <dwarf.h>
#include <string.h>

enum part { INFO, ABBREVIATIONS, STRING_OFFSETS, RANGE_LISTS, STRINGS, ADDRESSES, RANGES, PARTS };

/* The last two come from the skeleton's file. */
static const char *const PART_NAMES[PARTS] = {
    ".debug_info.dwo", ".debug_abbrev.dwo", ".debug_str_offsets.dwo", ".debug_rnglists.dwo",
    ".debug_str.dwo",  ".debug_addr.dwo",   ".debug_ranges.dwo",
};

/* dwarf_ranges gives the offsets 0 and 1 meanings of their own, so no list may start there. */
enum { RANGES_PADDING = 16 };

struct split_unit {
    Elf_Data parts[PARTS];
    struct buffer names;
    Elf *elf;
    Dwarf *dwarf;
    Dwarf_Addr base_address;
    Dwarf_Word ranges_base;
};

struct split_dwarf {
    const struct elf_file *skeletons;
    struct path_rules *rules;
    char *folder; /* of the binary */
    struct buffer padded_ranges;
    ARRAY(struct elf_file *) files; /* the packages come first */
    size_t packages;
    ARRAY(struct split_unit *) units;
};

static void open_candidates(struct split_dwarf *split, const char *path)
{
    struct text_list candidates = path_rules_candidates(split->rules, path);
    for (size_t i = 0; i < candidates.count; i++) {
        struct elf_file *file = elf_file_open_sections(candidates.items[i]);
        if (!file)
            continue;
        debug_sections_inflate(file);
        ARRAY_PUSH(&split->files, file);
    }
    text_list_free(&candidates);
}

static void open_packages(struct split_dwarf *split, const char *binary_path)
{
    char *path = text_format("%s.dwp", binary_path);
    open_candidates(split, path);
    split->packages = split->files.count;
    free(path);
}

struct split_dwarf *split_dwarf_open(const struct elf_file *skeletons, const char *binary_path,
                                     struct path_rules *rules)
{
    struct split_dwarf *split = allocate(1, sizeof *split);
    char *resolved = path_absolute(binary_path);
    *split = (struct split_dwarf){
        .skeletons = skeletons, .rules = rules, .folder = path_folder(resolved)};
    open_packages(split, resolved);
    if (split->packages == 0)
        open_packages(split, binary_path);
    free(resolved);

    Elf_Data ranges = debug_section(skeletons, ".debug_ranges");
    buffer_append(&split->padded_ranges, (uint8_t[RANGES_PADDING]){0}, RANGES_PADDING);
    buffer_append(&split->padded_ranges, ranges.d_buf, ranges.d_size);
    return split;
}

static void close_unit(struct split_unit *unit)
{
    dwarf_end(unit->dwarf);
    elf_end(unit->elf);
    free(unit->names.items);
    free(unit);
}

void split_dwarf_close(struct split_dwarf *split)
{
    if (!split)
        return;
    for (size_t i = 0; i < split->units.count; i++)
        close_unit(split->units.items[i]);
    for (size_t i = 0; i < split->files.count; i++)
        elf_file_close(split->files.items[i]);
    free(split->units.items);
    free(split->files.items);
    free(split->padded_ranges.items);
    free(split->folder);
    free(split);
}

/* A little-endian number; 0 past the end. */
static uint64_t number_at(Elf_Data data, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (data.d_buf && range_fits(offset, size, data.d_size))
        memcpy(&number, (char *)data.d_buf + offset, size);
    return number;
}

/* Empty unless it lies within the data. */
static Elf_Data slice(Elf_Data data, uint64_t offset, uint64_t size)
{
    if (!data.d_buf || !range_fits(offset, size, data.d_size))
        return (Elf_Data){0};
    return (Elf_Data){.d_buf = (char *)data.d_buf + offset, .d_size = size};
}

/* The number 8 means macros before DWARF 5, whose units have no range lists to be cut. */
static enum part part_of_column(uint64_t section_number)
{
    switch (section_number) {
    case DW_SECT_INFO:
        return INFO;
    case DW_SECT_ABBREV:
        return ABBREVIATIONS;
    case DW_SECT_STR_OFFSETS:
        return STRING_OFFSETS;
    case DW_SECT_RNGLISTS:
        return RANGE_LISTS;
    default:
        return PARTS;
    }
}

/* A package's index (DWARF 5, section 7.3.5) has a header, a hash table of ids and one of rows, the
 * section of each column, and then the rows of offsets and those of sizes, counted from 1. */
static bool cut_out_unit(Elf_Data index, uint64_t id, Elf_Data parts[PARTS])
{
    enum { WORD = 4, ID = 8, HEADER = 16, MOST_COLUMNS = 16 };
    uint64_t columns = number_at(index, 4, WORD);
    uint64_t rows = number_at(index, 8, WORD);
    uint64_t slots = number_at(index, 12, WORD);
    uint64_t table = HEADER + slots * (ID + WORD);
    if (columns > MOST_COLUMNS || table > index.d_size)
        return false;

    uint64_t row = 0;
    for (uint64_t probe = 0; probe < slots && row == 0; probe++) {
        uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
        if (number_at(index, HEADER + slot * ID, ID) == id)
            row = number_at(index, HEADER + slots * ID + slot * WORD, WORD);
    }
    for (uint64_t column = 0; row > 0 && column < columns; column++) {
        enum part part = part_of_column(number_at(index, table + column * WORD, WORD));
        uint64_t cell = table + (row * columns + column) * WORD;
        if (part != PARTS)
            parts[part] = slice(parts[part], number_at(index, cell, WORD),
                                number_at(index, cell + rows * columns * WORD, WORD));
    }
    return row > 0;
}

static Elf_Scn *add_section(Elf *elf, size_t name, GElf_Word type, Elf_Data content)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = require_memory(elf_newdata(section));
    data->d_buf = content.d_buf;
    data->d_size = content.d_size;
    gelf_update_shdr(
        section,
        &(GElf_Shdr){.sh_name = (GElf_Word)name, .sh_type = type, .sh_size = data->d_size});
    return section;
}

static void make_elf(struct split_unit *unit, const struct elf_file *model)
{
    unit->elf = require_memory(elf_clone(model->elf, ELF_C_EMPTY));
    gelf_newehdr(unit->elf, gelf_getclass(model->elf));
    buffer_append(&unit->names, "", 1);
    for (enum part part = 0; part < PARTS; part++) {
        add_section(unit->elf, unit->names.count, SHT_PROGBITS, unit->parts[part]);
        buffer_append(&unit->names, PART_NAMES[part], strlen(PART_NAMES[part]) + 1);
    }
    Elf_Data names = {.d_buf = unit->names.items, .d_size = unit->names.count};
    GElf_Ehdr header = {.e_shstrndx =
                            (GElf_Half)elf_ndxscn(add_section(unit->elf, 0, SHT_STRTAB, names))};
    memcpy(header.e_ident, model->header.e_ident, EI_NIDENT);
    gelf_update_ehdr(unit->elf, &header);
}

static uint64_t unit_id(Dwarf_CU *unit)
{
    uint64_t id = 0;
    dwarf_cu_die(unit, &(Dwarf_Die){0}, NULL, NULL, NULL, NULL, &id, NULL);
    return id;
}

/* DWARF 5 took over what GNU had added to DWARF 4, under new names. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned gnu_name,
                                         Dwarf_Attribute *attribute)
{
    return dwarf_attr(die, dwarf_hasattr(die, name) ? name : gnu_name, attribute);
}

static void inherit(struct split_unit *unit, const struct split_dwarf *split, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    Dwarf_Word first = 0;
    dwarf_formudata(either_attribute(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute),
                    &first);
    Elf_Data addresses = debug_section(split->skeletons, ".debug_addr");
    unit->parts[ADDRESSES] = slice(addresses, first, addresses.d_size - first);
    unit->parts[RANGES] =
        (Elf_Data){.d_buf = split->padded_ranges.items, .d_size = split->padded_ranges.count};
    dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute), &unit->ranges_base);
    dwarf_lowpc(skeleton, &unit->base_address);
}

static struct split_unit *read_unit(struct split_dwarf *split, const struct elf_file *file,
                                    Dwarf_Die *skeleton, Dwarf_Die *root)
{
    struct split_unit *unit = allocate(1, sizeof *unit);
    for (enum part part = 0; part < ADDRESSES; part++)
        unit->parts[part] = debug_section(file, PART_NAMES[part]);
    uint64_t id = unit_id(skeleton->cu);
    Elf_Data index = debug_section(file, ".debug_cu_index");
    if (index.d_size == 0 || cut_out_unit(index, id, unit->parts)) {
        inherit(unit, split, skeleton);
        make_elf(unit, split->skeletons);
        unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
    }
    Dwarf_Die die;
    for (Dwarf_CU *at = NULL; dwarf_get_units(unit->dwarf, at, &at, NULL, NULL, &die, NULL) == 0;) {
        if (unit_id(at) == id) {
            *root = die;
            ARRAY_PUSH(&split->units, unit);
            return unit;
        }
    }
    close_unit(unit);
    return NULL;
}

static void open_dwo_files(struct split_dwarf *split, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    const char *name = dwarf_formstring(
        either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return;
    char *recorded = path_join(folder ? folder : "", name);
    char *rewritten = path_rules_rewrite(split->rules, recorded);
    char *beside = path_join(split->folder, path_base_name(name));
    open_candidates(split, rewritten);
    if (!text_equal(beside, rewritten))
        open_candidates(split, beside);
    free(beside);
    free(rewritten);
    free(recorded);
}

struct split_unit *split_dwarf_find(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    struct split_unit *unit = NULL;
    for (size_t i = 0; i < split->packages && !unit; i++)
        unit = read_unit(split, split->files.items[i], skeleton, root);
    size_t known = split->files.count;
    if (!unit)
        open_dwo_files(split, skeleton);
    for (size_t i = known; i < split->files.count && !unit; i++)
        unit = read_unit(split, split->files.items[i], skeleton, root);
    return unit;
}

/* From offset 0, libdw would look for the base address itself, but it does not know the skeleton.
 */
ptrdiff_t split_unit_first_range(const struct split_unit *unit, Dwarf_Die *die, Dwarf_Addr *base)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    Dwarf_Half version;
    uint8_t width;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_ranges, &attribute), &value) != 0 ||
        !dwarf_cu_die(die->cu, &(Dwarf_Die){0}, &version, NULL, NULL, &width, NULL, NULL))
        return 0;
    *base = unit->base_address;
    if (version < 5)
        return (ptrdiff_t)(RANGES_PADDING + unit->ranges_base + value);
    if (attribute.form != DW_FORM_rnglistx)
        return (ptrdiff_t)value;
    /* The offsets follow the section's header, and count from its end. */
    uint64_t header = width == sizeof(uint32_t) ? 12 : 20;
    return (ptrdiff_t)(header + number_at(unit->parts[RANGE_LISTS], header + value * width, width));
}
