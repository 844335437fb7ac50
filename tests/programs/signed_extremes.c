/* Preloaded, it gives any MPI the fault of MPICH 4.0: unsigned values are compared as signed. */
#include <mpi.h>

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks)
{
    if (type == MPI_UINT64_T && (operation == MPI_MIN || operation == MPI_MAX))
        type = MPI_INT64_T;
    return PMPI_Allreduce(in, out, count, type, operation, ranks);
}
