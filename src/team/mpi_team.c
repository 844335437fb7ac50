/* The team of an MPI job. */
#include "base/number.h"
#include "base/text.h"
#include "team/launcher.h"
#include "team/team.h"

#include <limits.h>
#include <mpi.h>

/* MPI's default error handler ends the job, so return codes need no checks. */

enum { LARGEST_MESSAGE = 1 << 30, TAG = 1 };

#ifdef OPEN_MPI
#define LIBRARY "Open MPI"
#define SLURM_PLUGIN "pmix"
#else
#define LIBRARY "MPICH or a relative"
#define SLURM_PLUGIN "pmi2"
#endif

static MPI_Request background_sum = MPI_REQUEST_NULL;
static uint64_t sent;

static int mpi_count(uint64_t count)
{
    if (count > INT_MAX)
        fatal("error: a message between ranks exceeds 2 GiB; analyze fewer inputs at a time");
    return (int)count;
}

static size_t world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return (size_t)size;
}

static uint32_t world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return (uint32_t)rank;
}

static int piece_size(size_t size, size_t done)
{
    return mpi_count(min_u64(size - done, LARGEST_MESSAGE));
}

/* Maps unsigned numbers to signed ones of the same order, and back. */
static void flip_signs(uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] ^= UINT64_C(1) << 63;
}

static void combine(uint64_t *values, size_t count, enum team_operation operation)
{
    sent += count * sizeof *values;
    if (operation == TEAM_SUM) {
        MPI_Allreduce(MPI_IN_PLACE, values, mpi_count(count), MPI_UINT64_T, MPI_SUM,
                      MPI_COMM_WORLD);
        return;
    }
    /* MPICH 4.0 compares unsigned values as if they were signed. */
    flip_signs(values, count);
    MPI_Allreduce(MPI_IN_PLACE, values, mpi_count(count), MPI_INT64_T,
                  operation == TEAM_MIN ? MPI_MIN : MPI_MAX, MPI_COMM_WORLD);
    flip_signs(values, count);
}

static void broadcast(void *bytes, size_t size, uint32_t root)
{
    sent += root == world_rank() ? size : 0;
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE)
        MPI_Bcast((char *)bytes + done, piece_size(size, done), MPI_BYTE, (int)root,
                  MPI_COMM_WORLD);
}

static void send_bytes(const void *bytes, size_t size, uint32_t to)
{
    sent += size;
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE)
        MPI_Ssend((const char *)bytes + done, piece_size(size, done), MPI_BYTE, (int)to, TAG,
                  MPI_COMM_WORLD);
}

static void receive_bytes(void *bytes, size_t size, uint32_t from)
{
    for (size_t done = 0; done < size; done += LARGEST_MESSAGE)
        MPI_Recv((char *)bytes + done, piece_size(size, done), MPI_BYTE, (int)from, TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Makes room at the end of `buffer` for a piece from each rank, and returns their offsets. */
static int *place_pieces(const int *sizes, struct buffer *buffer)
{
    size_t ranks = world_size();
    int *offsets = allocate(ranks, sizeof *offsets);
    for (size_t rank = 0; rank < ranks; rank++) {
        offsets[rank] = mpi_count(buffer->count);
        buffer->count += (size_t)sizes[rank];
    }
    ARRAY_RESERVE(buffer, buffer->count);
    return offsets;
}

static void exchange(const struct buffer *outgoing, struct buffer *incoming)
{
    size_t ranks = world_size();
    int *send_sizes = allocate(ranks, sizeof(int));
    int *send_offsets = allocate(ranks, sizeof(int));
    int *receive_sizes = allocate(ranks, sizeof(int));
    struct buffer joined = {0};
    ARRAY_RESERVE(&joined, 1);
    for (size_t rank = 0; rank < ranks; rank++) {
        send_sizes[rank] = mpi_count(outgoing[rank].count);
        send_offsets[rank] = mpi_count(joined.count);
        buffer_append(&joined, outgoing[rank].items, outgoing[rank].count);
    }
    sent += joined.count;
    MPI_Alltoall(send_sizes, 1, MPI_INT, receive_sizes, 1, MPI_INT, MPI_COMM_WORLD);
    int *receive_offsets = place_pieces(receive_sizes, incoming);
    MPI_Alltoallv(joined.items, send_sizes, send_offsets, MPI_BYTE, incoming->items, receive_sizes,
                  receive_offsets, MPI_BYTE, MPI_COMM_WORLD);
    free(receive_offsets);
    free(joined.items);
    free(receive_sizes);
    free(send_offsets);
    free(send_sizes);
}

static void gather_all(const struct buffer *mine, struct buffer *all)
{
    sent += mine->count;
    int my_size = mpi_count(mine->count);
    int *sizes = allocate(world_size(), sizeof *sizes);
    MPI_Allgather(&my_size, 1, MPI_INT, sizes, 1, MPI_INT, MPI_COMM_WORLD);
    int *offsets = place_pieces(sizes, all);
    MPI_Allgatherv(mine->items, my_size, MPI_BYTE, all->items, sizes, offsets, MPI_BYTE,
                   MPI_COMM_WORLD);
    free(offsets);
    free(sizes);
}

static void start_sum(uint64_t *values, size_t count)
{
    MPI_Iallreduce(MPI_IN_PLACE, values, mpi_count(count), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD,
                   &background_sum);
}

static bool finish_sum(bool wait)
{
    int finished = 1;
    if (wait)
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): start_sum made the request.
        MPI_Wait(&background_sum, MPI_STATUS_IGNORE);
    else
        MPI_Test(&background_sum, &finished, MPI_STATUS_IGNORE);
    return finished;
}

static uint64_t bytes_sent(void)
{
    return sent;
}

static const struct transport mpi_transport = {
    .combine = combine,
    .broadcast = broadcast,
    .send = send_bytes,
    .receive = receive_bytes,
    .exchange = exchange,
    .gather_all = gather_all,
    .start_sum = start_sum,
    .finish_sum = finish_sum,
    .bytes_sent = bytes_sent,
};

static uint32_t count_ranks_on_node(void)
{
    MPI_Comm node;
    int size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    MPI_Comm_free(&node);
    return (uint32_t)size;
}

/* Every copy would do the whole job, and all would write to one place. */
static _Noreturn void refuse_lone_copies(struct launch launch)
{
    /* Without a size, rank 0 may not know of the others. */
    if (launch.rank != (launch.size ? 0 : 1))
        fatal_quietly();
    fatal("error: the launcher started %s copies that each believe they are alone; use srun "
          "--mpi=" SLURM_PLUGIN ", or the mpirun of the MPI that hpcmem was built with, " LIBRARY,
          launch.size ? format_count(launch.size).text : "several");
}

struct team mpi_team_join(void)
{
    struct launch launch = launch_from_environment();
    if (launch.size == 1)
        return TEAM_OF_ONE;

#ifdef OPEN_MPI
    /* Here it would abort in every copy, at length. */
    if (!launch.offers_pmi)
        refuse_lone_copies(launch);
#endif
    MPI_Init(NULL, NULL);
    if (world_size() == 1 && launch.has_others) {
        MPI_Finalize();
        refuse_lone_copies(launch);
    }
    return (struct team){world_rank(), (uint32_t)world_size(), count_ranks_on_node(),
                         &mpi_transport};
}

void mpi_team_leave(void)
{
    int started;
    MPI_Initialized(&started);
    if (started)
        MPI_Finalize();
}
