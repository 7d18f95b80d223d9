/* Writes the fuzzers' first inputs under the working folder, each target's in a folder of its name.
 */
#include "support/flat.h"
#include "support/onnx_file.h"

#include <plait/op_codes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void write_seed(const char *path, const void *data, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

static void write_model(const char *path, flat_file file)
{
    write_seed(path, file.data, file.bytes);
}

static void write_text(const char *path, const char *text)
{
    write_seed(path, text, strlen(text));
}

/* One operator on small tensors. Many such are invalid, but a mutation or two from being valid. */
static flat_file one_operator(int code, int form)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("x", TFLITE_F32, INTS(1, 2, 2, 1)),
                                    TFLITE_TENSOR("axes", TFLITE_I32, INTS(1), .buffer = 1),
                                    TFLITE_TENSOR("y", TFLITE_F32, INTS(1, 2, 2, 1)));
    const flat_ref inputs[] = { INTS(0), INTS(0, 0), INTS(0, 1) };
    const flat_ref options = TABLE(F_INT(0, 0), F_INT(1, 1), F_INT(2, 1), F_INT(3, 1), F_INT(4, 1));
    const flat_ref node = TFLITE_OPERATOR(.in = inputs[form], .out = INTS(2), .options = options);
    return TFLITE_MODEL(.codes = TABLES(tflite_code(code)),
                        .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(2), TABLES(node))),
                        .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(int32_t, 1))),
                        .identifier = code < 0 ? "CIR0" : NULL);
}

static flat_file quantised_convolution(void)
{
    const flat_ref channels =
        TABLE(F_REF(QUANT_SCALE, VECTOR(float, 0.5F, 0.25F)),
              F_REF(QUANT_ZERO_POINT, VECTOR(int64_t, 0, 0)), F_INT(QUANT_AXIS, 0));
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("x", TFLITE_I8, INTS(1, 3, 3, 1), 0, tflite_quant(1, 3)),
               TFLITE_TENSOR("w", TFLITE_I8, INTS(2, 1, 2, 1), 1, channels),
               TFLITE_TENSOR("b", TFLITE_I32, INTS(2), 2, channels),
               TFLITE_TENSOR("y", TFLITE_I8, INTS(1, 3, 3, 2), 0, tflite_quant(2, -1)));
    const flat_ref options =
        TABLE(F_BYTE(0, 0), F_INT(1, 1), F_INT(2, 1), F_BYTE(3, 1), F_INT(4, 1), F_INT(5, 1));
    const flat_ref node =
        TFLITE_OPERATOR(.in = INTS(0, 1, 2), .out = INTS(3), .options_tag = 1, .options = options);
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_CONV_2D)),
                        .graphs = TABLES(tflite_graph(tensors, INTS(0), INTS(3), TABLES(node))),
                        .buffers =
                            TABLES(tflite_buffer(0), tflite_buffer(BYTES(int8_t, 1, -2, 3, 4)),
                                   tflite_buffer(BYTES(int32_t, 5, -6))));
}

static flat_ref sparse_rows(void)
{
    const flat_ref level = TABLE(F_BYTE(LEVEL_IS_SPARSE, 1), F_BYTE(LEVEL_SEGMENTS_TAG, 1),
                                 F_REF(LEVEL_SEGMENTS_TAG + 1, TABLE(F_REF(0, INTS(0, 1, 2)))),
                                 F_BYTE(LEVEL_INDICES_TAG, 1),
                                 F_REF(LEVEL_INDICES_TAG + 1, TABLE(F_REF(0, INTS(1, 0)))));
    const flat_ref dense = TABLE(F_INT(LEVEL_DENSE_SIZE, 2));
    return TABLE(F_REF(SPARSITY_ORDER, INTS(0, 1, 2)), F_REF(SPARSITY_BLOCK_MAP, INTS(1)),
                 F_REF(SPARSITY_LEVELS, TABLES(dense, level, dense)));
}

/* Its outputs are constants in each of the forms that need decoding. */
static flat_file stored_forms(void)
{
    const flat_ref blocks = TABLE(F_INT(BLOCKWISE_SCALES, 1), F_INT(BLOCKWISE_ZERO_POINTS, -1),
                                  F_INT(BLOCKWISE_SIZE, 4));
    const flat_ref tensors =
        TABLES(TFLITE_TENSOR("sparse", TFLITE_F16, INTS(2, 4), 1, .sparsity = sparse_rows()),
               TFLITE_TENSOR("scales", TFLITE_F16, INTS(2, 2), .buffer = 1),
               TFLITE_TENSOR("blocks", TFLITE_I4, INTS(2, 8), 1,
                             TABLE(F_BYTE(QUANT_DETAILS_TAG, 2), F_REF(QUANT_DETAILS, blocks))),
               TFLITE_TENSOR("text", TFLITE_STRING, INTS(1), .buffer = 2),
               TFLITE_TENSOR("decoded", TFLITE_F32, INTS(2, 8)));
    const flat_ref node = TFLITE_OPERATOR(.in = INTS(2), .out = INTS(4));
    const flat_ref halves = BYTES(uint16_t, 0x3c00, 0x4000, 0x3800, 0x3c00);
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_DEQUANTIZE)),
                        .graphs = TABLES(tflite_graph(tensors, 0, INTS(0, 3, 4), TABLES(node))),
                        .buffers = TABLES(tflite_buffer(0), tflite_buffer(halves),
                                          tflite_buffer(BYTES(int32_t, 1, 12, 15, 0x636261))));
}

static flat_ref counting_graph(uint32_t code_index, int result_type)
{
    const flat_ref tensors = TABLES(TFLITE_TENSOR("i", TFLITE_I32, INTS(1)),
                                    TFLITE_TENSOR("three", TFLITE_I32, INTS(1), .buffer = 1),
                                    TFLITE_TENSOR("result", result_type, INTS(1)));
    const flat_ref node =
        TFLITE_OPERATOR(.code_index = code_index, .in = INTS(0, 1), .out = INTS(2));
    return tflite_graph(tensors, INTS(0), INTS(2), TABLES(node));
}

static flat_file loop_with_signature(void)
{
    const flat_ref counter = TFLITE_TENSOR("i", TFLITE_I32, INTS(1), .shape_signature = INTS(-1));
    const flat_ref loop = TFLITE_OPERATOR(.in = INTS(0), .out = INTS(1), .options_tag = 93,
                                          .options = TABLE(F_INT(0, 1), F_INT(1, 2)));
    const flat_ref named = TABLES(TABLE(F_REF(0, flat_string("start")), F_INT(1, 0)));
    return TFLITE_MODEL(.codes = TABLES(tflite_code(PLAIT_OP_WHILE), tflite_code(PLAIT_OP_LESS),
                                        tflite_code(PLAIT_OP_ADD)),
                        .graphs = TABLES(
                            tflite_graph(TABLES(counter, counter), INTS(0), INTS(1), TABLES(loop)),
                            counting_graph(1, TFLITE_BOOL), counting_graph(2, TFLITE_I32)),
                        .buffers = TABLES(tflite_buffer(0), tflite_buffer(BYTES(int32_t, 3))),
                        .metadata = named,
                        .signatures = TABLES(TABLE(F_REF(SIGNATURE_INPUTS, named),
                                                   F_INT(SIGNATURE_SUBGRAPH, 0),
                                                   F_REF(SIGNATURE_KEY, flat_string("count")))));
}

static flat_file custom_operator(const char *name, flat_ref options)
{
    const flat_ref x = TFLITE_TENSOR("x", TFLITE_F32, INTS(1, 2, 2, 1));
    const flat_ref node =
        TFLITE_OPERATOR(.in = INTS(0, 0), .out = INTS(1), .custom_options = options);
    return TFLITE_MODEL(.codes = TABLES(tflite_custom_code(name)),
                        .graphs =
                            TABLES(tflite_graph(TABLES(x, x), INTS(0), INTS(1), TABLES(node))));
}

static void write_models(void)
{
    enum { LOWEST_CODE = -9, OPERAND_FORMS = 3 };
    for (int code = LOWEST_CODE; code <= PLAIT_OP_RIGHT_SHIFT; code++) {
        for (int form = 0; form < OPERAND_FORMS; form++) {
            char path[64];
            (void)snprintf(path, sizeof path, "model/operator_%d_%d", code, form);
            write_model(path, one_operator(code, form));
        }
    }
    write_model("model/convolution", quantised_convolution());
    write_model("model/stored_forms", stored_forms());
    write_model("model/loop", loop_with_signature());
    write_model("model/struct_options",
                custom_operator("MaxUnpooling2D", BYTES(int32_t, 1, 2, 2, 2, 2, 0)));
    write_model("model/flex_options", /* The FlexBuffer of { "adj_x": true }. */
                custom_operator("BatchMatMulV2", BYTES(uint8_t, 'a', 'd', 'j', '_', 'x', 0, 1, 7, 1,
                                                       1, 1, 1, 104, 2, 36, 1)));
}

static void write_package(void)
{
    (void)mkdir("package", 0777);
    (void)mkdir("package/metadata", 0777);
    write_model("package/a", tflite_add_model());
    write_model("package/b", loop_with_signature());
    write_model("package/c", quantised_convolution());
    write_text("package/metadata/a", "NUM_THREADS=1\n");
    write_text("manifest/single", "{\"models\":[\"c\"],\"configs\":[\"a\"]}");
    write_text("manifest/connected",
               "{\"models\":[\"a\",\"a\",\"b\"],\"pkg-inputs\":[\"0:0:0\",\"2:0:0\"],"
               "\"pkg-outputs\":[\"1:0:0\",\"2:0:0\"],"
               "\"model-connect\":[{\"from\":\"0:0:0\",\"to\":[\"1:0:0\"]}]}");
}

/* Each of the kit's generators in three types, with a mutation or two. */
static void write_recipes(void)
{
    enum { GENERATORS = 256, TYPES = 3 };
    (void)mkdir("graph", 0777);
    for (unsigned i = 0; i < GENERATORS * TYPES; i++) {
        const uint8_t recipe[] = { i / TYPES, i % TYPES * 2, i % 7, i, i, i / 8,
                                   i / 2,     i / 5,         i / 3, 0, i, i / 7 };
        char path[64];
        (void)snprintf(path, sizeof path, "graph/%u", i);
        write_seed(path, recipe, sizeof recipe);
    }
}

#define WRITE_LITERAL(path, bytes) write_seed(path, bytes, sizeof(bytes) - 1)

static void write_cli_inputs(void)
{
    (void)mkdir("npy", 0777);
    (void)mkdir("media", 0777);
    WRITE_LITERAL("npy/numbers", "\x93NUMPY\1\0\x35\0"
                                 "{'descr':'>c8','fortran_order':True,'shape':(2, 1,),}"
                                 "0123456789abcdef");
    WRITE_LITERAL("npy/strings", "\x93NUMPY\3\0\x32\0\0\0"
                                 "{'descr':'<U1','fortran_order':False,'shape':(2,)}"
                                 "a\0\0\0\xe9\0\0\0");
    WRITE_LITERAL("media/runs.bmp", "BM\0\0\0\0\0\0\0\0\x22\0\0\0\x28\0\0\0"
                                    "\2\0\0\0\2\0\0\0\1\0\x08\0\1\0\0\0\2\1\0\0\0\3\0\1\1\0\0\1");
    WRITE_LITERAL("media/turned.jpg", /* One grey block, with the standard Huffman tables. */
                  "\xff\xd8\xff\xe1\0\x1e"
                  "Exif\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0"
                  "\xff\xdb\0\x43\0"
                  "0123456789012345678901234567890123456789012345678901234567890123"
                  "\xff\xc0\0\x0b\x08\0\x08\0\x08\1\1\x11\0"
                  "\xff\xda\0\x08\1\1\0\0\x3f\0\x2b\xff\xd9");
    WRITE_LITERAL("media/grey.png", /* Two pixels. */
                  "\211PNG\15\12\32\12\0\0\0\15IHDR\0\0\0\2\0\0\0\1\10\0\0\0\0\321I V\0\0\0\13IDA"
                  "Tx\234c`h\0\0\0\203\0\201\207\317\354\244\0\0\0\0IEND\256B`\202");
    WRITE_LITERAL("media/labels.zip", /* One stored member. */
                  "PK\3\4\24\0\0\0\0\0\0\0!\0\274\374\21K\4\0\0\0\4\0\0\0\5\0\0\0labelant\12PK\1"
                  "\2\24\3\24\0\0\0\0\0\0\0!\0\274\374\21K\4\0\0\0\4\0\0\0\5\0\0\0\0\0\0\0\0\0\1"
                  "\0\0\0\0\0\0\0labelPK\5\6\0\0\0\0\1\0\1\0003\0\0\0'\0\0\0\0\0");
    WRITE_LITERAL("media/tone.wav", /* Two frames of two channels, at 8 kHz. */
                  "RIFF\x2c\0\0\0WAVEfmt \x10\0\0\0\1\0\2\0\x40\x1f\0\0\0\x7d\0\0\4\0\x10\0"
                  "data\x08\0\0\0\0\x40\0\x40\0\xc0\0\xc0");
    write_text("media/numbered.txt", "{0: 'ant',\r\n 2: 'cat'}");
    write_text("media/object.json", "{\"1\": [\"n\", \"bee\"], \"0\": \"ant\"}");
}

static void write_onnx_models(void)
{
    const proto files[] = { onnx_conv_model(1), onnx_control_model(), onnx_quantised_model() };
    const char *const names[] = { "onnx/conv", "onnx/control", "onnx/quantised" };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        write_seed(names[i], files[i].data, files[i].bytes);
}

int main(void)
{
    write_models();
    write_onnx_models();
    write_package();
    write_recipes();
    write_cli_inputs();
    write_text("settings/rules",
               "affinity = 0, 2-3\nplugin_path = 'a':~/b\n[ops]\nPool2D = cpu, fp32\n"
               "[nodes]\n0-2, 1/0 = vendor?\nmodel = 0123456789abcdef\n");
    write_text("settings/onert", "[onert]\nBACKENDS=\"acl_cl;cpu\"\nOP_BACKEND_MAP=0=cpu;3=neon;\n"
                                 "OP_BACKEND_Conv2D=cpu # a\nUSE_SIMPLE_CAST=1\nNUM_THREADS=-1\n");
    return EXIT_SUCCESS;
}
