#include "features/gcov/files/file.h"

#include <string.h>

enum { OLDEST_GCC = 8, NEWEST_GCC = 16, WORD = sizeof(uint32_t) };

enum gcov_file_kind gcov_identify(const uint8_t *bytes, size_t size)
{
    if (size < WORD)
        return GCOV_OTHER;
    if (memcmp(bytes, "oncg", WORD) == 0 || memcmp(bytes, "gcno", WORD) == 0)
        return GCOV_NOTES;
    return memcmp(bytes, "adcg", WORD) == 0 || memcmp(bytes, "gcda", WORD) == 0 ? GCOV_DATA
                                                                                : GCOV_OTHER;
}

static const uint8_t *take(struct gcov_reader *reader, size_t size)
{
    if (size > reader->end - reader->offset) {
        reader->is_overrun = true;
        reader->offset = reader->end;
        return NULL;
    }
    reader->offset += size;
    return reader->bytes + reader->offset - size;
}

uint32_t gcov_read_word(struct gcov_reader *reader)
{
    uint32_t word = 0;
    const uint8_t *bytes = take(reader, WORD);
    if (bytes)
        memcpy(&word, bytes, WORD);
    return reader->is_swapped ? __builtin_bswap32(word) : word;
}

void gcov_read_counters(struct gcov_reader *reader, uint64_t *counters, size_t count)
{
    size_t size = count * sizeof *counters;
    if (!reader->is_swapped && size <= reader->end - reader->offset) {
        memcpy(counters, reader->bytes + reader->offset, size);
        reader->offset += size;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t low = gcov_read_word(reader);
        counters[i] = (uint64_t)gcov_read_word(reader) << 32 | low;
    }
}

/* The version does not tell the compilers apart. But Clang repeats the file's stamp as every
 * function's graph checksum, whereas GCC takes the stamp from the clock. */
struct gcov_identity gcov_read_identity(struct gcov_reader *reader, struct gcov_header *header)
{
    struct gcov_identity identity;
    identity.ident = gcov_read_word(reader);
    identity.line_checksum = gcov_read_word(reader);
    identity.graph_checksum = gcov_read_word(reader);
    header->is_clang =
        header->major == OLD_CLANG_LAYOUT || identity.graph_checksum == header->stamp;
    return identity;
}

const char *gcov_read_string(struct gcov_reader *reader)
{
    size_t size = (size_t)gcov_read_word(reader) * gcov_length_unit(&reader->header);
    const char *text = (const char *)take(reader, size);
    if (text && size > 0 && text[size - 1] != '\0')
        reader->is_overrun = true;
    return text && size > 0 && !reader->is_overrun ? text : "";
}

bool gcov_damaged(const struct gcov_reader *reader, const char *what, struct error *error)
{
    return FAIL(error, "byte %zu: %s; the file is cut short or corrupt, so make it again",
                reader->offset, what);
}

/* "B22*" is 12.2. Before GCC 7, the major version was one digit and the minor one two. */
static bool check_version(struct gcov_header *header, struct error *error)
{
    uint32_t first = header->version >> 24;
    uint32_t second = (header->version >> 16 & 0xff) - '0';
    uint32_t minor = (header->version >> 8 & 0xff) - '0';
    bool is_lettered = first >= 'A' && first <= 'Z';
    header->major = is_lettered ? 10 * (first - 'A') + second : first - '0';
    header->is_clang = header->major == OLD_CLANG_LAYOUT;
    if (second > 9 || minor > 9 || (!is_lettered && header->major > 9))
        return FAIL(error, "byte 4: no GCC version; the file is corrupt, so make it again");

    if ((header->major >= OLDEST_GCC && header->major <= NEWEST_GCC) ||
        (header->major == OLD_CLANG_LAYOUT && minor == 8))
        return true;
    return FAIL(error, "written by GCC %u.%u; build with GCC %d to %d, or with Clang",
                header->major, minor, OLDEST_GCC, NEWEST_GCC);
}

bool gcov_reader_open(struct gcov_reader *reader, enum gcov_file_kind kind, const uint8_t *bytes,
                      size_t size, struct error *error)
{
    *reader = (struct gcov_reader){.bytes = bytes, .end = size};
    if (gcov_identify(bytes, size) != kind)
        return gcov_damaged(reader, size ? "no gcov header" : "empty", error);

    reader->is_swapped = gcov_read_word(reader) >> 24 != 'g';
    reader->header.version = gcov_read_word(reader);
    reader->header.stamp = gcov_read_word(reader);
    if (!reader->is_overrun && !check_version(&reader->header, error))
        return false;
    if (reader->header.major >= 12)
        reader->header.checksum = gcov_read_word(reader);
    return !reader->is_overrun || gcov_damaged(reader, "the header ends early", error);
}

bool gcov_next_record(struct gcov_reader *reader, struct gcov_record *record, struct error *error)
{
    record->tag = gcov_has_more(reader) ? gcov_read_word(reader) : 0;
    if (record->tag != 0) {
        uint32_t length = gcov_read_word(reader);
        record->is_zeros = length > INT32_MAX;
        record->size =
            (size_t)(record->is_zeros ? -length : length) * gcov_length_unit(&reader->header);
        record->payload = *reader;
        take(reader, record->is_zeros ? 0 : record->size);
        record->payload.end = reader->offset;
    }
    if (reader->is_overrun)
        return gcov_damaged(reader, "the last record ends early", error);
    return record->tag != 0 && !error_is_set(error);
}
