/* Linked into an MPI program, this keeps MPI's start-up and end out of its trace. */
#include <mpi.h>

void hpcmem_start(void);
void hpcmem_stop(void);

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int status = PMPI_Init_thread(argc, argv, required, provided);
    hpcmem_start();
    return status;
}

int MPI_Finalize(void)
{
    hpcmem_stop();
    return PMPI_Finalize();
}
