#include "store/own_files.h"

#include "store/identify.h"
#include "system/file_tree.h"
#include "system/output.h"
#include "system/path.h"
#include "system/xml_reader.h"

#include <fnmatch.h>
#include <string.h>

/* Each name in it ends with a NUL. It sorts before the other files, so a replacement that is cut
 * off still has a list that covers what is there. */
static const char LIST_NAME[] = ".hpcmem-files";

enum { LARGEST_LIST = 1 << 30 };

bool own_files_record(const char *folder, struct error *error)
{
    struct output output;
    if (!output_open(&output, folder, LIST_NAME, error))
        return false;
    struct text_list names = file_tree_leaves(folder);
    for (size_t i = 0; i < names.count; i++)
        fwrite(names.items[i], strlen(names.items[i]) + 1, 1, output.stream);
    text_list_free(&names);
    return output_close(&output, error);
}

static bool add_strings(const char *folder, const char *file, const char *prefix,
                        struct string_pool *names)
{
    char *path = path_join(folder, file);
    struct buffer content = {0};
    bool ok = path_read_file(path, LARGEST_LIST, &content, &(struct error){0});
    for (size_t at = 0; ok && at < content.count; at += strlen((char *)content.items + at) + 1)
        if (content.items[at])
            string_pool_take(names, text_format("%s%s", prefix, (char *)content.items + at));
    free(content.items);
    free(path);
    return ok;
}

/* A result of release 0.1.0 has no list. It has these files, and the sources that they name. */
static const char FILES_OF_0_1[] =
    "@(profile.h5|config.xml|report.html|experiment.@(xml|csv|txt)|experiment-1.mdb|"
    "1.hpcmem-+([0-9-]).metric-db|callgrind.out.hpcmem|coverage.info|gcda/*.gcda|"
    "v4/@(meta.db|profile.db|cct.db|metrics/default.yaml)|"
    "tables/@(totals|settings|processes|threads|modules|lines|regions|hot_regions|reuse|"
    "miss_ratio_curve|sharing|sharing_threads|objects|object_loops|contexts|inclusive|callers|"
    "library_calls|categories|thread_roles|coverage|functions|branches|loops|callsites|inlining|"
    "fleet|fleet_pauses|fleet_statistics|jvms|mmu|statistics|phases|pauses|cycles|causes|heap|"
    "cycle_figures|references|g1_regions|g1_liveness|g1_sparsest|g1_mark_cache).csv)";

static bool add_copied_source(void *names, const struct xml_element *element, struct error *error)
{
    const char *name = xml_attribute(element, "n", "");
    if (text_equal(element->name, "File") && text_starts_with(name, "./"))
        string_pool_add(names, name + strlen("./"));
    (void)error;
    return true;
}

static bool stop_after_files(void *names, const char *element, const char *text,
                             struct error *error)
{
    (void)names, (void)text;
    return !text_equal(element, "FileTable") || FAIL(error, "the rest names no file");
}

static bool find_files_of_0_1(const char *folder, struct string_pool *names)
{
    char *profile = path_join(folder, PROFILE_FILE);
    char *totals = path_join(folder, "tables/totals.csv");
    char *experiment = path_join(folder, "experiment.xml");
    bool is_result = path_is_file(totals) && store_identify(profile) == STORED_PROFILE;
    if (is_result) {
        xml_read(experiment, &(struct xml_handler){"", add_copied_source, stop_after_files}, names,
                 &(struct error){0});
        add_strings(folder, "v4/meta.db", "v4/", names);
        struct text_list leaves = file_tree_leaves(folder);
        for (size_t i = 0; i < leaves.count; i++)
            if (fnmatch(FILES_OF_0_1, leaves.items[i], FNM_EXTMATCH) == 0)
                string_pool_add(names, leaves.items[i]);
        text_list_free(&leaves);
    }
    free(experiment);
    free(totals);
    free(profile);
    return is_result;
}

bool own_files_find(const char *folder, struct string_pool *names)
{
    return add_strings(folder, LIST_NAME, "", names) || find_files_of_0_1(folder, names) ||
           (path_is_folder(folder) && file_tree_holds_only(folder, names));
}
