#include "binary/symbols.h"

#include "base/number.h"

#include <demangle.h>
#include <string.h>

/* Of aliases, prefer a sized, exported one with few underscores: malloc, not __libc_malloc. */
static uint32_t preference_of(const GElf_Sym *symbol, const char *name)
{
    uint32_t underscores = (uint32_t)min_u64(strspn(name, "_"), 3);
    bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    bool is_old_version = strchr(name, '@') && !strstr(name, "@@");
    return (uint32_t)(symbol->st_size == 0) << 4 | (uint32_t)is_local << 3 |
           (uint32_t)is_old_version << 2 | underscores;
}

static struct symbol_list *list_for(struct symbols *symbols, const GElf_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return NULL;
    switch (GELF_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return &symbols->functions;
    case STT_OBJECT:
    case STT_COMMON:
        return symbol->st_size > 0 ? &symbols->variables : NULL;
    default:
        return NULL;
    }
}

static void read_table(struct symbols *symbols, Elf *elf, Elf_Scn *section, size_t names)
{
    Elf_Data *data = elf_getdata(section, NULL);
    uint32_t object_file = 1;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        object_file += GELF_ST_TYPE(entry.st_info) == STT_FILE;
        struct symbol_list *list = list_for(symbols, &entry);
        const char *name = elf_strptr(elf, names, entry.st_name);
        if (!list || !name || !*name)
            continue;
        struct symbol symbol = {
            .range = {entry.st_value, saturating_add(entry.st_value, entry.st_size)},
            .name = name,
            .object_file = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? object_file : 0,
            .preference = preference_of(&entry, name),
        };
        ARRAY_PUSH(list, symbol);
    }
}

static void read_tables(struct symbols *symbols, const struct elf_file *file)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header, &name));)
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            read_table(symbols, file->elf, section, header.sh_link);
}

/* A relocation without a symbol is an indirect function: its addend is the resolver's address. */
static const char *relocation_name(const struct symbols *symbols, Elf *elf, Elf_Scn *symbol_table,
                                   const GElf_Rela *relocation)
{
    GElf_Shdr header;
    GElf_Sym entry;
    int index = (int)GELF_R_SYM(relocation->r_info);
    if (index == 0) {
        const struct symbol *target =
            symbol_at(&symbols->functions, (uint64_t)relocation->r_addend);
        return target ? target->name : NULL;
    }
    if (!gelf_getshdr(symbol_table, &header) ||
        !gelf_getsym(elf_getdata(symbol_table, NULL), index, &entry))
        return NULL;
    return elf_strptr(elf, header.sh_link, entry.st_name);
}

static void read_slots(struct symbols *symbols, const struct elf_file *file)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, &header, &name));) {
        bool is_dynamic = header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC;
        Elf_Data *data = is_dynamic ? elf_getdata(section, NULL) : NULL;
        Elf_Scn *symbol_table = elf_getscn(file->elf, header.sh_link);
        GElf_Rela relocation;
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
            struct symbol slot = {
                .range = {relocation.r_offset, relocation.r_offset},
                .name = relocation_name(symbols, file->elf, symbol_table, &relocation),
            };
            if (slot.name)
                ARRAY_PUSH(&symbols->slots, slot);
        }
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    int order = compare_u64(a->range.start, b->range.start);
    order = order ? order : compare_u64(a->preference, b->preference);
    order = order ? order : compare_u64(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Drops aliases, and symbols that start inside another. */
static void sort_and_thin(struct symbol_list *list)
{
    ARRAY_SORT(list, compare_symbols);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t start = list->items[i].range.start;
        if (kept == 0 ||
            (start > list->items[kept - 1].range.start && start >= list->items[kept - 1].range.end))
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

struct symbols symbols_read(const struct elf_file *file, const struct elf_file *debug)
{
    struct symbols symbols = {0};
    read_tables(&symbols, file);
    if (debug)
        read_tables(&symbols, debug);
    sort_and_thin(&symbols.functions);
    sort_and_thin(&symbols.variables);
    read_slots(&symbols, file);
    sort_and_thin(&symbols.slots);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->functions.items);
    free(symbols->variables.items);
    free(symbols->slots.items);
}

const struct symbol *symbol_at(const struct symbol_list *list, uint64_t address)
{
    size_t below = ARRAY_COUNT_AT_OR_BELOW(list, address);
    return list->items && below > 0 && list->items[below - 1].range.start == address
               ? &list->items[below - 1]
               : NULL;
}

char *symbol_display_name(const char *name)
{
    static const char FORTRAN_MODULE[] = "_MOD_";
    char *plain = text_copy_prefix(name, strcspn(name, "@"));
    char *demangled = cplus_demangle_v3(plain, DMGL_PARAMS | DMGL_ANSI);
    const char *module_end =
        text_starts_with(plain, "__") ? strstr(plain + 2, FORTRAN_MODULE) : NULL;
    if (!demangled && module_end)
        demangled = text_format("%.*s::%s", (int)(module_end - plain - 2), plain + 2,
                                module_end + strlen(FORTRAN_MODULE));
    if (!demangled)
        return plain;
    free(plain);
    return demangled;
}

static void describe_from(const struct symbol_list *list, struct address_range range, char **text)
{
    enum { MOST_NAMES = 3 };
    size_t at = ARRAY_COUNT_AT_OR_BELOW(list, range.start);
    if (at > 0 && list->items[at - 1].range.end > range.start)
        at--;
    for (size_t named = 0; at < list->count && list->items[at].range.start < range.end; at++) {
        if (named++ == MOST_NAMES) {
            text_append(text, "; ...");
            return;
        }
        char *name = symbol_display_name(list->items[at].name);
        text_append(text, "%s%s", *text ? "; " : "", name);
        free(name);
    }
}

char *symbols_describe(const struct symbols *symbols, struct address_range range)
{
    char *text = NULL;
    describe_from(&symbols->variables, range, &text);
    describe_from(&symbols->functions, range, &text);
    return text ? text : text_copy("");
}
