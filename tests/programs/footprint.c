/* Writes a drmemtrace trace of loads that sweep a footprint of any size, without touching it.
 * Usage: footprint LINES STRIDE SWEEPS > FILE */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOAD = 0, INSTRUCTION = 10, THREAD = 22, PROCESS = 24, HEADER = 25, FOOTER = 26 };

static void put(uint16_t type, uint16_t size, uint64_t value)
{
    char record[12];
    memcpy(record, &type, sizeof type);
    memcpy(record + 2, &size, sizeof size);
    memcpy(record + 4, &value, sizeof value);
    fwrite_unlocked(record, sizeof record, 1, stdout);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint64_t lines = strtoull(argv[1], NULL, 10);
    uint64_t stride = strtoull(argv[2], NULL, 10);
    put(HEADER, 0, 1);
    put(THREAD, 4, 1);
    put(PROCESS, 4, 1);
    for (uint64_t sweeps = strtoull(argv[3], NULL, 10); sweeps > 0; sweeps--) {
        for (uint64_t line = 0; line < lines; line++) {
            if (line % 8 == 0)
                put(INSTRUCTION, 4, 0x401000);
            put(LOAD, 8, (UINT64_C(1) << 40) + line * stride);
        }
    }
    put(FOOTER, 0, 0);
    return fflush(stdout) != 0;
}
