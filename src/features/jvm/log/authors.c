#include "features/jvm/log/authors.h"

#include "features/jvm/log/scanning.h"

/* Never 0. */
static uint64_t hash_text(uint64_t hash, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash_pair(hash, (uint8_t)text[i]);
    return hash | 1;
}

/* As in "3: ", "[1,3]<stdout>:" and "web-1 | ", but not "10:15:00 ". */
static void read_label(struct author_marks *marks, const char *line, size_t prefix_length)
{
    size_t start = strspn(line, " ");
    size_t end = min_u64(start + strcspn(line + start, " :"), prefix_length);
    if (start >= end || (line[end] == ':' && is_digit(line[end - 1]) && is_digit(line[end + 1])))
        return;
    marks->label = line + start;
    marks->label_length = end - start;
    marks->hashes[MARK_LABEL] = hash_text(MARK_LABEL, marks->label, marks->label_length);
}

/* Fields are added from left to right. Returns the hash with the field's text in it. */
static uint64_t add_field(struct gc_authors *authors, const struct decorations *decorations,
                          size_t field, uint64_t hash)
{
    if (field == decorations->count)
        return hash;
    if (authors->length == 0)
        authors->first_field = field;
    const char *first = decorations->fields[authors->first_field];
    const char *text = decorations->fields[field];
    size_t length = strcspn(text, " ]");
    authors->length = (size_t)(text - first) + length + 1;
    if (authors->length <= sizeof authors->text)
        memcpy(authors->text, first, authors->length);
    return hash_text(hash, text, length);
}

struct author_marks gc_authors_read_marks(struct gc_authors *authors,
                                          const struct line_finder *finder, const char *line)
{
    const struct decorations *decorations = &finder->decorations;
    struct author_marks marks = {0};
    if (!authors->is_useless[MARK_LABEL])
        read_label(&marks, line, finder->prefix_length);

    authors->length = 0;
    uint64_t *process = &marks.hashes[MARK_HOST_AND_PID];
    *process = add_field(authors, decorations, decorations_find_host(decorations), 1);
    size_t number = decorations_find_number(decorations);
    if (decorations_pid(decorations) != NO_VALUE)
        *process = add_field(authors, decorations, number, *process);
    else if (number < decorations->count && !authors->is_useless[MARK_NUMBER])
        marks.hashes[MARK_NUMBER] = add_field(authors, decorations, number, MARK_NUMBER);
    return marks;
}

uint64_t gc_authors_find(const struct gc_authors *authors, const struct author_marks *marks,
                         enum author_mark mark)
{
    const uint64_t *hashes = marks->hashes;
    return pair_map_get(&authors->numbers, hashes[mark], hashes[MARK_HOST_AND_PID]) - 1;
}

void gc_authors_add(struct gc_authors *authors, const struct author_marks *marks,
                    enum author_mark first, uint64_t jvm)
{
    const uint64_t *hashes = marks->hashes;
    for (enum author_mark mark = first; mark < MARK_COUNT; mark++)
        if (hashes[mark])
            *pair_map_slot(&authors->numbers, hashes[mark], hashes[MARK_HOST_AND_PID]) = jvm + 1;
}
