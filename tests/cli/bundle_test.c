/* Models in a .task, a zipped nnpackage and a .litertlm. Each model's tensor has its own name. */
#include "cli/pictures.h"

enum { LIST_AT = 32, SECTION_BYTES = 1024, KIND_GRAPH = 3, KIND_TOKENIZER = 4, TYPE_STRING = 9 };

static flat_file model_named(const char *name)
{
    const flat_ref graph = identity_graph((tflite_tensor){ name, TFLITE_F32, .shape = INTS(1) });
    return TFLITE_MODEL(.graphs = TABLES(graph), .buffers = TABLES(tflite_buffer(0)));
}

static flat_ref section(int position, int kind, const char *model_type)
{
    const flat_ref item = TABLE(F_REF(0, flat_string("model_type")), F_BYTE(1, TYPE_STRING),
                                F_REF(2, TABLE(F_REF(0, flat_string(model_type)))));
    return TABLE(F_REF(0, TABLES(item)), F_LONG(1, position * SECTION_BYTES),
                 F_LONG(2, (position + 1) * SECTION_BYTES), F_BYTE(3, kind));
}

static void write_litertlm(void)
{
    uint8_t file[4][SECTION_BYTES] = { "LITERTLM\1" };
    const flat_ref sections =
        TABLES(section(1, KIND_TOKENIZER, ""), section(2, KIND_GRAPH, "tf_lite_embedder"),
               section(3, KIND_GRAPH, "tf_lite_prefill_decode"));
    const flat_file list = flat_finish(TABLE(F_REF(1, TABLE(F_REF(0, sections)))), "none");
    memcpy(file[0] + LIST_AT - sizeof(uint64_t), &(uint64_t){ LIST_AT + list.bytes },
           sizeof(uint64_t));
    memcpy(file[0] + LIST_AT, list.data, list.bytes);
    for (int i = 2; i < 4; i++) {
        const flat_file model = model_named(i == 2 ? "EMBEDDER" : "DECODER");
        memcpy(file[i], model.data, model.bytes);
    }
    scratch_file("lm", file, sizeof file);
}

#define ZIP(name, ...) write_zip_of(name, (const char *[]){ __VA_ARGS__, NULL })

static void write_bundles(void)
{
    write_flat("hand.tflite", model_named("HAND"));
    write_flat("face.tflite", model_named("FACE"));
    write_flat("p/m.tflite", model_named("PACKAGED"));
    scratch_text("p/metadata/MANIFEST", "{\"models\": [\"m.tflite\"]}");
    scratch_text("notes", "no model");
    scratch_text("__MACOSX/._face.tflite", "\1\1\1\1TFL3");
    ZIP("inner.task", "face.tflite", "notes", "__MACOSX/._face.tflite");
    ZIP("outer.zip", "hand.tflite", "inner.task");
    ZIP("package.zip", "p/metadata/MANIFEST", "p/m.tflite");
    ZIP("incomplete.zip", "p/metadata/MANIFEST");
    ZIP("climbing.zip", "p/metadata/MANIFEST", "p/m.tflite", "p/../notes");
    ZIP("notes.zip", "notes");
    write_litertlm();
    output_of("(printf '\\0\\0'; cat outer.zip) >task");
}

static const command_case cases[] = {
    { "the only model", "plait info inner.task", 0, "FACE", NULL },
    { "a choice is asked for", "plait info task", 1, NULL,
      "(--member NAME): hand.tflite, inner.task/face.tflite" },
    { "by its name", "plait info task --member hand.tflite", 0, "HAND", NULL },
    { "by a short name, in a task within",
      "plait bench task --member face --runs 1 && plait info task --member face", 0, "FACE", NULL },
    { "a name that it lacks", "plait info task --member foot", 1, NULL,
      "no 'foot'; it holds hand.tflite" },
    { "no bundle", "plait info hand.tflite --member hand", 1, NULL, "neither a zip nor" },
    { "no model", "plait info notes.zip", 1, NULL, "no model and no nnpackage, only notes" },
    { "a cut zip", "head -c -30 task >x; plait info x", 1, NULL, "cut short" },
    { "more than the limit", "plait info inner.task --set max_file_size=64", 1, NULL,
      "max_file_size" },
    { "a package, which leaves nothing behind",
      "mkdir t; TMPDIR=t plait info package.zip && rmdir t", 0, "PACKAGED", NULL },
    { "a package's own fault", "plait info incomplete.zip", 1, NULL,
      "incomplete.zip: m.tflite: the manifest lists it" },
    { "a path out of a package", "plait info climbing.zip", 1, NULL, "leads outside" },
    { "a language model's main graph", "plait info lm", 0, "DECODER", NULL },
    { "or another", "plait info lm --member tf_lite_embedder", 0, "EMBEDDER", NULL },
    { "a section that is none", "plait info lm --member sp_tokenizer", 1, NULL,
      "sp_tokenizer: the file is" },
    { "a cut download", "head -c -1 lm >x; plait info x", 1, NULL, "cut short" },
    { "a later version",
      "printf '\\2' | dd of=lm bs=1 seek=8 conv=notrunc status=none; plait info lm", 1, NULL,
      "version 2" },
};

START_TEST(commands_end_as_stated)
{
    write_bundles();
    check_outcome(&cases[_i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("bundle");
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    return suite;
}
