#include "import/hpcrun/placeholders.h"

#include "import/unit_builder.h"

#include <endian.h>

/* The names are those that users know from hpcviewer. */
static const struct {
    const char *code;
    const char *name;
} known[] = {
    {"| Main  ", "<program root>"},
    {"| Thread", "<thread root>"},
    {"^Primary", "<partial call paths>"},
    {"^Partial", "<partial call paths>"},
    {"*Unnorm ", "<unknown procedure>"},
    {"NoActvty", "<no activity>"},
    {"OMP Idle", "<omp idle>"},
    {"OMPOvrHd", "<omp overhead>"},
    {"OMPBarrW", "<omp barrier wait>"},
    {"OMPTaskW", "<omp task wait>"},
    {"OMPMtexW", "<omp mutex wait>"},
    {"OMP Work", "<omp work>"},
    {"OMPETask", "<omp expl task>"},
    {"OMPITask", "<omp impl task>"},
    {"OMPUresv", "<omp region unresolved>"},
    {"OMTAlloc", "<omp tgt alloc>"},
    {"OMTDelte", "<omp tgt delete>"},
    {"OMTCpIn ", "<omp tgt copyin>"},
    {"OMTCpOut", "<omp tgt copyout>"},
    {"OMTKernl", "<omp tgt kernel>"},
    {"GPUCp?2?", "<gpu copy>"},
    {"GPUCpH2D", "<gpu copyin>"},
    {"GPUCpD2H", "<gpu copyout>"},
    {"GPUAlloc", "<gpu alloc>"},
    {"GPUDelte", "<gpu delete>"},
    {"GPUKernl", "<gpu kernel>"},
    {"GPUTrace", "<gpu kernel>"},
    {"GPUMemst", "<gpu memset>"},
    {"GPU Sync", "<gpu sync>"},
};

uint64_t placeholder_place(struct trace_builder *builder, uint64_t code)
{
    char letters[sizeof code + 1] = "";
    uint64_t in_order = htobe64(code);
    memcpy(letters, &in_order, sizeof in_order);
    size_t number = 0;
    while (number < COUNT_OF(known) && !text_equal(known[number].code, letters))
        number++;
    char *name = number < COUNT_OF(known) ? text_copy(known[number].name)
                                          : text_format("<placeholder %#jx>", (uintmax_t)code);
    uint64_t place =
        builder_function(builder, text_starts_with(letters, "OMP") ? "[OpenMP]" : "[hpcrun]", name);
    free(name);
    return place;
}
