#include "binary/elf_file.h"

#include "base/number.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096 };

static const char SYSTEM_DEBUG_FOLDER[] = "/usr/lib/debug";

static char *read_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    char *hexadecimal = text_copy("");
    for (ssize_t i = 0; i < size && i < 64; i++)
        text_append(&hexadecimal, "%02x", ((const uint8_t *)bytes)[i]);
    return hexadecimal;
}

static void read_segments(struct elf_file *file)
{
    file->extent.start = NO_VALUE;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        ARRAY_PUSH(&file->segments, segment);
        uint64_t end = segment.p_vaddr + segment.p_memsz + PAGE - 1;
        file->extent.start = min_u64(file->extent.start, segment.p_vaddr / PAGE * PAGE);
        file->extent.end = max_u64(file->extent.end, end / PAGE * PAGE);
    }
}

static bool is_cut_short(const struct elf_file *file)
{
    size_t size = 0;
    elf_rawfile(file->elf, &size);
    return !range_fits(file->header.e_shoff,
                       (uint64_t)file->header.e_shnum * file->header.e_shentsize, size);
}

static bool read_headers(struct elf_file *file, struct error *error)
{
    if (file->descriptor < 0)
        return FAIL(error, "%s: cannot open: %s; check the path", file->path, strerror(errno));
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return FAIL(error, "%s: byte 0: no ELF header; name an executable or a shared library",
                    file->path);
    if (is_cut_short(file))
        return FAIL(error, "%s: byte %ju: the section table lies past the end; copy the file again",
                    file->path, (uintmax_t)file->header.e_shoff);
    return true;
}

static bool read_program(struct elf_file *file, struct error *error)
{
    read_segments(file);
    if (file->segments.count == 0)
        return FAIL(error, "%s: no loadable segments; name the linked program, not an object file",
                    file->path);
    file->build_id = read_build_id(file->elf);
    return true;
}

static struct elf_file *begin_file(const char *path)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->path = text_copy(path);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file;
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
    struct elf_file *file = begin_file(path);
    if (read_headers(file, error) && read_program(file, error))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_release_descriptor(struct elf_file *file)
{
    if (!file || elf_cntl(file->elf, ELF_C_FDREAD) != 0) {
        elf_file_close(file);
        return NULL;
    }
    close(file->descriptor);
    file->descriptor = -1;
    return file;
}

struct elf_file *elf_file_open_sections(const char *path)
{
    struct elf_file *file = begin_file(path);
    if (read_headers(file, &(struct error){0}))
        return elf_file_release_descriptor(file);
    elf_file_close(file);
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    for (size_t i = 0; i < file->inflated_sections.count; i++)
        free(file->inflated_sections.items[i]);
    free(file->inflated_sections.items);
    free(file->segments.items);
    free(file->build_id);
    free(file->path);
    free(file);
}

static struct elf_file *open_quietly(const char *path)
{
    struct error ignored = {0};
    return elf_file_open(path, &ignored);
}

struct elf_file *elf_file_find(struct path_rules *rules, const char *recorded_path,
                               const char *build_id, enum elf_absence *absence)
{
    char *path = path_rules_rewrite(rules, recorded_path);
    struct text_list candidates = path_rules_candidates(rules, path);
    struct elf_file *file = NULL;
    *absence = ELF_NOT_FOUND;
    for (size_t i = 0; i < candidates.count && !file; i++) {
        file = open_quietly(candidates.items[i]);
        if (file && *build_id && !text_equal(file->build_id, build_id)) {
            *absence = ELF_OTHER_BUILD;
            elf_file_close(file);
            file = NULL;
        }
    }
    text_list_free(&candidates);
    free(path);
    return file;
}

static bool is_debug_file_of(const struct elf_file *debug, const struct elf_file *file,
                             GElf_Word link_crc32)
{
    GElf_Shdr header;
    if (!elf_file_section(debug, ".debug_info", &header) &&
        !elf_file_section(debug, ".symtab", &header))
        return false;
    if (*file->build_id)
        return text_equal(debug->build_id, file->build_id);
    size_t size = 0;
    const char *bytes = elf_rawfile(debug->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == link_crc32;
}

static void list_debug_places(const struct elf_file *file, const char *link,
                              struct path_rules *rules, struct text_list *places)
{
    if (strlen(file->build_id) > 2) {
        char *name = text_format("%s/.build-id/%.2s/%s.debug", SYSTEM_DEBUG_FOLDER, file->build_id,
                                 file->build_id + 2);
        *places = path_rules_candidates(rules, name);
        free(name);
    }
    if (!link)
        return;
    char *absolute = path_absolute(file->path);
    char *folder = path_folder(absolute);
    ARRAY_PUSH(places, text_format("%s/.debug/%s", folder, link));
    ARRAY_PUSH(places, text_format("%s%s/%s", SYSTEM_DEBUG_FOLDER, folder, link));
    char *beside = path_join(folder, link);
    struct text_list namesakes = path_rules_candidates(rules, beside);
    for (size_t i = 0; i < namesakes.count; i++)
        text_list_add(places, namesakes.items[i]);
    text_list_free(&namesakes);
    free(beside);
    free(folder);
    free(absolute);
}

struct elf_file *elf_file_open_debug(const struct elf_file *file, struct path_rules *rules)
{
    GElf_Word link_crc32 = 0;
    struct text_list places = {0};
    list_debug_places(file, dwelf_elf_gnu_debuglink(file->elf, &link_crc32), rules, &places);
    struct elf_file *debug = NULL;
    for (size_t i = 0; i < places.count && !debug; i++) {
        debug = open_quietly(places.items[i]);
        if (debug && !is_debug_file_of(debug, file, link_crc32)) {
            elf_file_close(debug);
            debug = NULL;
        }
    }
    text_list_free(&places);
    return debug;
}

const uint8_t *elf_file_bytes(const struct elf_file *file, uint64_t address, uint64_t size)
{
    size_t file_size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    FOR_EACH (const GElf_Phdr, segment, &file->segments)
        if (address >= segment->p_vaddr &&
            range_fits(address - segment->p_vaddr, size, segment->p_filesz) &&
            range_fits(segment->p_offset, segment->p_filesz, file_size))
            return image + segment->p_offset + (address - segment->p_vaddr);
    return NULL;
}

Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *previous, GElf_Shdr *header,
                               const char **name)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    Elf_Scn *section = elf_nextscn(file->elf, previous);
    if (!section || !gelf_getshdr(section, header))
        return NULL;
    const char *found = elf_strptr(file->elf, names, header->sh_name);
    *name = found ? found : "";
    return section;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    const char *found;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, header, &found));)
        if (header->sh_type != SHT_NOBITS && text_equal(found, name))
            return section;
    return NULL;
}

bool elf_file_find_bias(const struct elf_file *file, uint64_t start, uint64_t offset,
                        uint64_t *bias)
{
    FOR_EACH (const GElf_Phdr, segment, &file->segments) {
        if (!(segment->p_flags & PF_X) || segment->p_offset + segment->p_filesz <= offset)
            continue;
        *bias = start - offset - (segment->p_vaddr - segment->p_offset);
        return true;
    }
    return false;
}
