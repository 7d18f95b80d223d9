/* A .litertlm: a fixed header, a FlatBuffer that lists the sections, and then the sections. */
#include "base/flatbuffer.h"
#include "base/number.h"
#include "media/bundle/bundle.h"

enum { MAJOR_VERSION_AT = 8, LIST_END_AT = 24, LIST_AT = 32, KNOWN_MAJOR_VERSION = 1 };

/* Positions of fields, and values, in LiteRT-LM's header schema. */
enum { ROOT_SECTIONS = 1, SECTIONS_LIST = 0 };
enum { SECTION_ITEMS, SECTION_BEGIN, SECTION_END, SECTION_KIND };
enum { ITEM_KEY, ITEM_TYPE, ITEM_VALUE, TYPE_STRING = 9, STRING_TEXT = 0 };
enum { KIND_GRAPH = 3 };
static const char *const kind_names[] = {
    "none",
    "binary_data",
    "deprecated",
    "tflite_model",
    "sp_tokenizer",
    "llm_metadata",
    "hf_tokenizer_zlib",
    "tflite_weights",
    "embedding_metadata",
    "executor_metadata",
    "tts_metadata",
    "asr_metadata",
};

static const char *model_type(fb_table section)
{
    const fb_vector items = fb_tables(section, SECTION_ITEMS);
    for (int32_t i = 0; i < items.count; i++) {
        const fb_table item = fb_table_at(items, i);
        if (strcmp(fb_string(item, ITEM_KEY), "model_type") == 0 &&
            fb_unsigned(item, ITEM_TYPE, 1) == TYPE_STRING)
            return fb_string(fb_child(item, ITEM_VALUE), STRING_TEXT);
    }
    return "";
}

/* A name that is taken gains the section's number. */
static const char *section_name(plait_bundle *bundle, fb_table section, uint64_t kind)
{
    const char *name = kind == KIND_GRAPH ? model_type(section) : "";
    if (!*name)
        name = kind < COUNT_OF(kind_names) ? kind_names[kind] : "section";
    for (size_t i = 0; i < bundle->count; i++)
        if (strcmp(bundle->members[i].name, name) == 0)
            return arena_format(&bundle->pool, "%.200s_%zu", name, bundle->count);
    return arena_format(&bundle->pool, "%.200s", name);
}

static plait_status cut_short(plait_error *err)
{
    return plait_fail(err, PLAIT_BAD_MODEL, "it is a LiteRT-LM bundle that is cut short");
}

plait_status bundle_add_sections(plait_bundle *bundle, span file, plait_error *err)
{
    if (file.bytes < LIST_AT)
        return cut_short(err);
    const unsigned version = (unsigned)fb_load_unsigned(file.data + MAJOR_VERSION_AT, 4);
    if (version != KNOWN_MAJOR_VERSION)
        return plait_fail(err, PLAIT_BAD_MODEL,
                          "it is a LiteRT-LM bundle of version %u, and plait reads version %d",
                          version, KNOWN_MAJOR_VERSION);
    const uint64_t list_end = fb_load_unsigned(file.data + LIST_END_AT, 8);
    if (list_end < LIST_AT || list_end > file.bytes)
        return cut_short(err);
    fb_buffer list = { file.data + LIST_AT, (size_t)list_end - LIST_AT };
    const fb_vector sections = fb_tables(fb_child(fb_root(&list), ROOT_SECTIONS), SECTIONS_LIST);
    for (int32_t i = 0; i < sections.count; i++) {
        const fb_table section = fb_table_at(sections, i);
        const uint64_t begin = fb_unsigned(section, SECTION_BEGIN, 8);
        const uint64_t end = fb_unsigned(section, SECTION_END, 8);
        const uint64_t kind = fb_unsigned(section, SECTION_KIND, 1);
        if (begin > end || end > file.bytes)
            return cut_short(err);
        const bundle_member member = { section_name(bundle, section, kind), kind == KIND_GRAPH,
                                       .content = { file.data + begin, (size_t)(end - begin) } };
        PLAIT_TRY(bundle_add(bundle, member, err));
    }
    if (list.damaged)
        return plait_fail(err, PLAIT_BAD_MODEL, "it is a LiteRT-LM bundle with a damaged header");
    return PLAIT_OK;
}
