#include "driver/source_tokens.h"

const struct tokens *source_tokens_of(struct source_tokens *sources, const char *name)
{
    const struct result *result = sources->result;
    if (!sources->files) {
        sources->files = allocate(result->sources.count + 1, sizeof *sources->files);
        sources->is_read = allocate(result->sources.count, sizeof *sources->is_read);
    }
    const struct source_file *source = result_source(result, name);
    if (!source)
        return &sources->files[result->sources.count];
    size_t number = (size_t)(source - result->sources.items);
    if (!sources->is_read[number])
        sources->files[number] = tokens_read(source->path);
    sources->is_read[number] = true;
    return &sources->files[number];
}

void source_tokens_free(struct source_tokens *sources)
{
    for (size_t i = 0; sources->files && i < sources->result->sources.count; i++)
        tokens_free(&sources->files[i]);
    free(sources->files);
    free(sources->is_read);
}
