#include "report/web/page.h"

#include "base/memory.h"
#include "system/escape.h"

#include <libdeflate.h>
#include <stdint.h>
#include <string.h>

static const char DATA_MARKER[] = "The data goes here.";

void page_data_open(struct page_data *data)
{
    data->stream = require_memory(open_memstream(&data->text, &data->size));
}

static void write_base64(const uint8_t *bytes, size_t size, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
        for (held += 8; held >= 6; held -= 6)
            putc_unlocked(digits[bits >> (held - 6) & 63], stream);
    }
    if (held > 0)
        putc_unlocked(digits[bits << (6 - held) & 63], stream);
}

void page_write(const unsigned char *template, struct page_data *data, FILE *stream)
{
    enum { FAST_LEVEL = 2 };
    fclose(data->stream);
    struct libdeflate_compressor *deflater =
        require_memory(libdeflate_alloc_compressor(FAST_LEVEL));
    size_t room = libdeflate_zlib_compress_bound(deflater, data->size);
    uint8_t *packed = allocate(room, 1);
    size_t size = libdeflate_zlib_compress(deflater, data->text, data->size, packed, room);
    libdeflate_free_compressor(deflater);
    free(data->text);

    const char *page = (const char *)template;
    const char *marker = strstr(page, DATA_MARKER);
    fwrite(page, 1, (size_t)(marker - page), stream);
    write_base64(packed, size, stream);
    fputs(marker + strlen(DATA_MARKER), stream);
    free(packed);
}

void page_add_texts(FILE *stream, const char *key, const char *const *texts, size_t count)
{
    fprintf(stream, "\"%s\":[", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", stream);
        write_json_text(stream, texts[i]);
    }
    fputs("],\n", stream);
}
