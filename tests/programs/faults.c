/* A library to preload into hpcmem. It counts calls of one kind,
 * and makes one of them go wrong.
 *
 * FAULT is "allocation", "write", "sync" or "signal", which raises FAULT_SIGNAL at an allocation.
 * FAULT_AT is the call's number, and FAULT_RANK the rank. Without FAULT_AT, the count is printed at
 * the end.
 */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

/* Only in the main thread. */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_counting;
static const char *fault = "";
static long calls;
static long faulty_call;
static int signal_number;

__attribute__((constructor)) static void read_settings(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    const char *wanted = getenv("FAULT_RANK");
    const char *number = getenv("FAULT_AT");
    const char *kind = getenv("FAULT");
    const char *signal_text = getenv("FAULT_SIGNAL");
    signal_number = signal_text ? (int)strtol(signal_text, NULL, 10) : SIGKILL;
    is_counting = true;
    if (kind && (!rank || !wanted || strcmp(rank, wanted) == 0))
        fault = kind;
    faulty_call = number ? strtol(number, NULL, 10) : 0;
}

__attribute__((destructor)) static void print_count(void)
{
    if (*fault && faulty_call == 0)
        fprintf(stderr, "calls: %ld\n", calls);
}

static bool fails(const char *kind)
{
    return is_counting && strcmp(fault, kind) == 0 && ++calls == faulty_call;
}

static bool allocation_fails(void)
{
    if (fails("signal"))
        raise(signal_number);
    if (!fails("allocation"))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return allocation_fails() ? NULL : __libc_realloc(memory, size);
}

/* Faults inside MPI's start-up and shutdown would test MPI. */
int MPI_Init(int *count, char ***arguments)
{
    is_counting = false;
    int status = PMPI_Init(count, arguments);
    is_counting = true;
    return status;
}

int MPI_Finalize(void)
{
    is_counting = false;
    return PMPI_Finalize();
}

/* HDF5's writes. */
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    if (!fails("write"))
        return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
    errno = ENOSPC;
    return -1;
}

int fsync(int descriptor)
{
    if (!fails("sync"))
        return (int)syscall(SYS_fsync, descriptor);
    errno = EIO;
    return -1;
}

/* The C library's own writes cannot be caught, so such a stream goes to a full device instead. */
FILE *fopen(const char *path, const char *mode)
{
    if (mode[0] == 'r') {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC);
        return descriptor < 0 ? NULL : fdopen(descriptor, "r");
    }
    int descriptor =
        open(fails("write") ? "/dev/full" : path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
