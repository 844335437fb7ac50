/* Big-endian and dense. Hatchet needs every rank to have the same threads, so files of zeros fill
 * the gaps. hpcviewer deletes the files unless their merged copy, experiment-1.mdb, exists. */
#include "report/hpctoolkit/metric_db.h"

#include <endian.h>
#include <string.h>

enum { LARGEST_TOTAL = 128 << 20, MOST_FILES = 1 << 14, HEADER_SIZE = 32 };
enum { SMALLEST_HOLE = 32 << 10 };

/* Hatchet takes higher thread numbers for GPU streams. */
enum { MOST_THREADS = 500 };

struct shape {
    uint64_t ranks;
    uint64_t threads;
};

static struct shape shape_of_threads(const struct result *result)
{
    struct shape shape = {1, 1};
    for (size_t i = 0; i < result->threads.rows; i++) {
        const uint64_t *thread = table_row(&result->threads, i);
        shape.ranks = max_u64(shape.ranks, saturating_add(thread[THREAD_PROCESS], 1));
        shape.threads = max_u64(shape.threads, saturating_add(thread[THREAD_NUMBER], 1));
    }
    return shape;
}

static bool fits(struct shape shape, uint64_t file_size)
{
    return shape.threads <= MOST_THREADS && shape.ranks <= MOST_FILES / shape.threads &&
           file_size <= LARGEST_TOTAL / (shape.ranks * shape.threads);
}

void write_metric_db_table(const struct result *result, FILE *stream)
{
    struct u32_array metrics = metrics_summed(&result->metrics, false);
    fputs("<MetricDBTable>\n", stream);
    for (size_t i = 0; i < 2 * metrics.count; i++) {
        char *name = text_format("%s (%c)", result->metrics.items[metrics.items[i / 2]].name,
                                 i % 2 ? 'E' : 'I');
        fprintf(stream, "<MetricDB i=\"%zu\"", i);
        write_xml_attribute(stream, "n", name);
        fprintf(stream,
                " t=\"%s\" partner=\"%zu\" db-glob=\"1.*.metric-db\" db-id=\"%zu\" "
                "db-num-metrics=\"%zu\" db-header-sz=\"%d\"/>\n",
                i % 2 ? "exclusive" : "inclusive", i ^ 1, i, 2 * metrics.count, HEADER_SIZE);
        free(name);
    }
    fputs("</MetricDBTable>\n", stream);
    free(metrics.items);
}

struct db_writer {
    const struct result *result;
    const struct xml_nodes *nodes;
    struct u32_array metrics;
    uint32_t *indexes; /* by node of the view */
    bool is_by_thread; /* or else one file has the sum */
    struct shape shape;
    struct table costs;
    size_t next_cost;
    size_t next_thread;
    size_t width;
    uint64_t *cells; /* by node: inclusive and exclusive for each metric */
    bool *has_cost;  /* by node; the other nodes' cells are 0 */
};

static void put_u32(FILE *stream, uint64_t value)
{
    fwrite(&(uint32_t){htobe32((uint32_t)value)}, sizeof(uint32_t), 1, stream);
}

/* Hatchet subtracts each statement's exclusive value from its parent's. So unlike with
 * exclusive_holders, only the parent in the XML may count it. */
static void add_thread(struct db_writer *writer, uint64_t thread)
{
    const struct xml_node *nodes = writer->nodes->items;
    for (; writer->next_cost < writer->costs.rows; writer->next_cost++) {
        const uint64_t *own = table_row(&writer->costs, writer->next_cost);
        if (own[OWN_THREAD] != thread)
            break;
        uint32_t index = writer->indexes[own[OWN_NODE]];
        for (uint32_t at = index; !writer->has_cost[at]; at = nodes[at].parent)
            writer->has_cost[at] = true;
        for (size_t i = 0; i < writer->width; i++) {
            writer->cells[index * writer->width + i] += own[OWN_KEYS + i / 2];
            if (i % 2 && nodes[index].is_statement)
                writer->cells[nodes[index].parent * writer->width + i] += own[OWN_KEYS + i / 2];
        }
    }
    for (size_t index = writer->nodes->count; index-- > 1;)
        for (size_t m = 0; writer->has_cost[index] && m < writer->metrics.count; m++) {
            size_t to = metric_is_inherited(writer->result, writer->metrics.items[m])
                            ? nodes[index].parent
                            : 0;
            writer->cells[to * writer->width + 2 * m] +=
                writer->cells[index * writer->width + 2 * m];
        }
}

static void fill_cells(struct db_writer *writer, uint64_t rank, uint64_t thread)
{
    const struct table *threads = &writer->result->threads;
    size_t width = writer->width;
    for (size_t node = 0; node < writer->nodes->count; node++) {
        if (writer->has_cost[node])
            memset(writer->cells + node * width, 0, width * sizeof *writer->cells);
        writer->has_cost[node] = false;
    }
    if (!writer->is_by_thread)
        add_thread(writer, 0);
    else if (writer->next_thread < threads->rows &&
             table_row(threads, writer->next_thread)[THREAD_PROCESS] == rank &&
             table_row(threads, writer->next_thread)[THREAD_NUMBER] == thread)
        add_thread(writer, writer->next_thread++);
    for (size_t node = 0; node < writer->nodes->count; node++) {
        uint64_t *cells = writer->cells + node * width;
        for (size_t i = 0; writer->has_cost[node] && i < width; i++) {
            const struct metric *metric =
                &writer->result->metrics.items[writer->metrics.items[i / 2]];
            cells[i] = htobe64(cell_from_real(metric_amount(metric, cells[i])));
        }
    }
}

/* Most threads run a small part of the code. Their long runs of zeros become holes in the file. */
static void put_cells(const struct db_writer *writer, FILE *stream)
{
    size_t count = writer->nodes->count;
    size_t row_size = writer->width * sizeof *writer->cells;
    size_t done = 0;
    for (size_t node = 0, zeros = 0; node < count; node++) {
        /* The last row is always written, since it gives the file its length. */
        if (!writer->has_cost[node] && node + 1 < count) {
            zeros++;
            continue;
        }
        if (zeros * row_size >= SMALLEST_HOLE) {
            fwrite(writer->cells + done * writer->width, row_size, node - zeros - done, stream);
            bool has_hole = fseeko(stream, (off_t)(zeros * row_size), SEEK_CUR) == 0;
            done = has_hole ? node : node - zeros;
        }
        zeros = 0;
    }
    fwrite(writer->cells + done * writer->width, row_size, count - done, stream);
}

static void put_file(const struct db_writer *writer, FILE *stream)
{
    fputs("HPCPROF-metricdb__00.10b", stream);
    put_u32(stream, writer->nodes->count);
    put_u32(stream, writer->width);
    put_cells(writer, stream);
}

static void put_index(const struct db_writer *writer, struct shape shape, FILE *stream)
{
    uint64_t files = shape.ranks * shape.threads;
    uint64_t size = HEADER_SIZE + writer->nodes->count * writer->width * sizeof(double);
    put_u32(stream, (shape.ranks > 1 ? 1U : 0) | (shape.threads > 1 ? 2U : 0));
    put_u32(stream, files);
    uint64_t offset = 8 + 16 * files;
    for (uint64_t rank = 0; rank < shape.ranks; rank++)
        for (uint64_t thread = 0; thread < shape.threads; thread++, offset += size) {
            put_u32(stream, rank);
            put_u32(stream, thread);
            put_u32(stream, offset >> 32);
            put_u32(stream, offset);
        }
}

static bool write_files(struct db_writer *writer, const char *folder, FILE *merged,
                        struct error *error)
{
    struct shape shape = writer->shape;
    put_index(writer, shape, merged);
    for (uint64_t rank = 0; rank < shape.ranks; rank++)
        for (uint64_t thread = 0; thread < shape.threads && !error_is_set(error); thread++) {
            fill_cells(writer, rank, thread);
            char *name = text_format("1.hpcmem-%06ju-%03ju-00000000-1-0.metric-db", (uintmax_t)rank,
                                     (uintmax_t)thread);
            struct output output;
            if (output_open(&output, folder, name, error)) {
                put_file(writer, output.stream);
                output_close(&output, error);
            }
            put_file(writer, merged);
            free(name);
        }
    put_u32(merged, 0xFFFFFFFF);
    put_u32(merged, 0xDEADF00D);
    return !error_is_set(error);
}

bool write_metric_db(const struct report *report, const struct xml_nodes *nodes,
                     struct error *error)
{
    struct output merged;
    if (!output_open(&merged, report->folder, "experiment-1.mdb", error))
        return false;
    const struct result *result = report->result;
    struct db_writer writer = {
        .result = result, .nodes = nodes, .metrics = metrics_summed(&result->metrics, false)};
    writer.width = 2 * writer.metrics.count;
    writer.cells = allocate(nodes->count, writer.width * sizeof *writer.cells);
    writer.has_cost = allocate(nodes->count, sizeof *writer.has_cost);
    writer.indexes = allocate(result->view.nodes.count, sizeof *writer.indexes);
    for (uint32_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].view_node != NO_INDEX)
            writer.indexes[nodes->items[i].view_node] = i;
    struct shape threads = shape_of_threads(result);
    writer.is_by_thread = has_costs_by_thread(result) &&
                          fits(threads, result->view.nodes.count * writer.width * sizeof(double));
    writer.shape = writer.is_by_thread ? threads : (struct shape){1, 1};
    writer.costs =
        (writer.is_by_thread ? own_costs_by_thread : own_costs_of_all)(result, &writer.metrics);
    bool ok = write_files(&writer, report->folder, merged.stream, error);
    table_free(&writer.costs);
    free(writer.indexes);
    free(writer.has_cost);
    free(writer.cells);
    free(writer.metrics.items);
    return output_close(&merged, error) && ok;
}
