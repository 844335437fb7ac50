#include "import/byte_stream.h"

#include "base/text.h"
#include "system/interruption.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zip.h>

enum { INPUT_SIZE = 64 << 10, PIPE_SIZE = 1 << 20, SMALL_PIPE_READ = 4096 };

struct stream_source {
    int descriptor;
    bool is_pipe;
    zip_t *archive;
    zip_file_t *member;
    uint32_t member_crc32;
    const struct decompressor *decompressor;
    void *decompressor_state;
    bool at_frame_end;
    bool input_ended;
    struct span input;
    uint8_t input_memory[INPUT_SIZE];
    uint8_t window_memory[STREAM_WINDOW + STREAM_SLACK];
};

static bool report_damage(const struct byte_stream *stream, const char *cause, struct error *error)
{
    return FAIL(error, "%s: %s, near byte %" PRIu64 " of its content; copy or record it again",
                stream->where, cause, stream->consumed + stream->window.size);
}

static size_t read_descriptor(struct byte_stream *stream, struct span into, struct error *error)
{
    size_t size = 0;
    while (size < into.size) {
        ssize_t got = read(stream->source->descriptor, into.bytes + size, into.size - size);
        if (got < 0 && errno == EINTR && !interruption_came())
            continue;
        if (got < 0)
            error_set(error, EXIT_FAILED, "%s: cannot read: %s; check the file and its disk",
                      stream->where, strerror(errno));
        if (got <= 0)
            break;
        size += (size_t)got;
        /* Valgrind writes line by line. Waking up for each would slow it down severalfold. */
        if (stream->source->is_pipe && got < SMALL_PIPE_READ)
            nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    return size;
}

/* Fills `into` with stored bytes, unless they end first. */
static size_t read_stored(struct byte_stream *stream, struct span into, struct error *error)
{
    struct stream_source *source = stream->source;
    if (source->input_ended)
        return 0;
    zip_int64_t size = source->member ? zip_fread(source->member, into.bytes, into.size)
                                      : (zip_int64_t)read_descriptor(stream, into, error);
    if (size < 0) {
        report_damage(stream, zip_file_strerror(source->member), error);
        size = 0;
    }
    source->input_ended = (size_t)size < into.size;
    stream->stored_read += (uint64_t)size;
    return (size_t)size;
}

static bool refill_input(struct byte_stream *stream, struct error *error)
{
    struct stream_source *source = stream->source;
    if (source->input.size == 0) {
        source->input.bytes = source->input_memory;
        source->input.size =
            read_stored(stream, (struct span){source->input_memory, INPUT_SIZE}, error);
    }
    return !error_is_set(error);
}

/* Returns whether to go on. */
static bool decompress_some(struct byte_stream *stream, struct span *room, struct error *error)
{
    struct stream_source *source = stream->source;
    if (!refill_input(stream, error) ||
        (source->at_frame_end && (source->member || !source->input.size)))
        return false;

    size_t before = source->input.size + room->size;
    enum step_result result =
        source->decompressor->step(source->decompressor_state, &source->input, room);
    source->at_frame_end = result == STEP_FRAME_END;
    if (result == STEP_DAMAGED)
        return report_damage(stream, "the compressed data is corrupt", error);
    if (result == STEP_MORE && source->input.size + room->size == before)
        return report_damage(stream, "the compressed data is cut short", error);
    if (source->at_frame_end && source->member &&
        deflate_output_crc32(source->decompressor_state) != source->member_crc32)
        return report_damage(stream, "the data is corrupt: it fails its checksum", error);
    return room->size > 0;
}

bool stream_refill(struct byte_stream *stream, struct error *error)
{
    struct stream_source *source = stream->source;
    size_t kept = stream->window.size;
    stream->window.bytes = memmove(source->window_memory, stream->window.bytes, kept);
    struct span room = {source->window_memory + kept, STREAM_WINDOW - kept};
    if (!source->decompressor)
        room.size -= read_stored(stream, room, error);
    for (bool more = source->decompressor && room.size > 0; more;)
        more = decompress_some(stream, &room, error);
    stream->window.size = STREAM_WINDOW - room.size;
    return stream->window.size > kept && !error_is_set(error);
}

static void use_decompressor(struct stream_source *source, const struct decompressor *decompressor)
{
    if (source->decompressor)
        source->decompressor->destroy(source->decompressor_state);
    source->decompressor = decompressor;
    source->decompressor_state = decompressor ? decompressor->create() : NULL;
    source->at_frame_end = false;
}

static bool open_member(struct byte_stream *stream, uint64_t member, struct error *error)
{
    struct stream_source *source = stream->source;
    if (source->member)
        zip_fclose(source->member);
    zip_stat_t status = {0};
    zip_stat_index(source->archive, member, 0, &status);
    /* libzip hands over deflated members as they are, for the faster inflater. */
    bool deflated = status.comp_method == ZIP_CM_DEFLATE;
    source->member = zip_fopen_index(source->archive, member, deflated ? ZIP_FL_COMPRESSED : 0);
    if (!source->member)
        return FAIL(error, "%s: member %" PRIu64 ": %s; copy or record the file again",
                    stream->path, member, zip_strerror(source->archive));
    source->member_crc32 = status.crc;
    source->input.size = 0;
    source->input_ended = false;
    use_decompressor(source, deflated ? &deflate_decompressor : NULL);

    free(stream->where);
    stream->where = text_format("%s, member %s", stream->path, status.name);
    stream->member_name = status.name;
    stream->member = member;
    stream->window.size = 0;
    stream->consumed = 0;
    stream_refill(stream, error);
    return !error_is_set(error);
}

bool stream_select_member(struct byte_stream *stream, uint64_t member, struct error *error)
{
    return member == stream->member || open_member(stream, member, error);
}

static bool open_archive(struct byte_stream *stream, struct error *error)
{
    struct stream_source *source = stream->source;
    if (source->is_pipe)
        return FAIL(error, "%s: a zip cannot be read from a pipe; name the file", stream->path);
    source->archive = zip_open(stream->path, ZIP_RDONLY, NULL);
    if (!source->archive)
        return FAIL(error,
                    "%s: the zip is cut short or corrupt: no valid directory at its end, byte "
                    "%" PRIu64 "; copy or record it again",
                    stream->path, stream->stored_size);
    stream->members = (uint64_t)zip_get_num_entries(source->archive, 0);
    return open_member(stream, 0, error);
}

static bool open_content(struct byte_stream *stream, struct error *error)
{
    struct stream_source *source = stream->source;
    refill_input(stream, error);
    struct span start = source->input;
    if (start.size >= 4 && memcmp(start.bytes, "PK\3\4", 4) == 0)
        return open_archive(stream, error);

    const struct decompressor *decompressor = decompressor_for(start);
    if (decompressor && !decompressor->create)
        return FAIL(error, "%s: compressed with %s; decompress it, or use gzip, lz4 or zstd",
                    stream->path, decompressor->name);
    use_decompressor(source, decompressor);
    if (!decompressor)
        stream->window = start;
    stream_refill(stream, error);
    return !error_is_set(error);
}

bool stream_open_descriptor(struct byte_stream *stream, int descriptor, const char *name,
                            struct error *error)
{
    int cause = errno;
    struct stream_source *source = allocate(1, sizeof *source);
    source->descriptor = descriptor;
    *stream = (struct byte_stream){
        .path = name,
        .where = text_copy(name),
        .window.bytes = source->window_memory,
        .members = 1,
        .member_name = "",
        .source = source,
    };
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return FAIL(error, "%s: cannot open: %s; every rank must be able to read it", name,
                    strerror(cause));
    source->is_pipe = !S_ISREG(status.st_mode);
    if (source->is_pipe)
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_SIZE);
    else
        stream->stored_size = (uint64_t)status.st_size;
    return open_content(stream, error);
}

bool stream_open(struct byte_stream *stream, const char *path, struct error *error)
{
    int descriptor = text_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path, O_RDONLY | O_CLOEXEC);
    return stream_open_descriptor(stream, descriptor, path, error);
}

bool stream_is_compressed(const struct byte_stream *stream)
{
    return stream->source->decompressor != NULL;
}

void stream_close(struct byte_stream *stream)
{
    struct stream_source *source = stream->source;
    use_decompressor(source, NULL);
    if (source->member)
        zip_fclose(source->member);
    if (source->archive)
        zip_discard(source->archive);
    if (source->descriptor >= 0)
        close(source->descriptor);
    free(source);
    free(stream->where);
}
