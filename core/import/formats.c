/* Telling what a file is from its first bytes, and handing it to its reader. */
#include "base/number.h"
#include "import/onnx/onnx.h"
#include "import/sources.h"
#include "import/tflite/tflite.h"

#define CONVERT "; convert it to .tflite or .onnx first"
#define MAGIC(offset, text) offset, text, sizeof(text) - 1

enum { IDENTIFIER_OFFSET = 4, HEADER_BYTES = 8, SAMPLE_BYTES = 256 };

static const struct format {
    size_t offset;
    const char *magic;
    size_t magic_bytes;
    plait_status (*read)(importer *self, const ir_blob *file, ir_module *model);
} formats[] = {
    { MAGIC(IDENTIFIER_OFFSET, "TFL3"), import_tflite },
    { MAGIC(IDENTIFIER_OFFSET, "CIR0"), import_circle },
};

/* Files that no reader takes. */
static const struct known_file {
    size_t offset;
    const char *magic;
    size_t magic_bytes;
    const char *what;
} known_files[] = {
    { MAGIC(0, "version https://git-lfs"),
      "a Git LFS pointer, not the model itself; fetch that with 'git lfs pull'" },
    { MAGIC(0, "/annex/objects/"),
      "a git-annex pointer, not the model itself; fetch that with 'git annex get'" },
    { MAGIC(30, "archive/data.pkl"), "a PyTorch checkpoint" CONVERT },
    { MAGIC(0, "PK\3\4"),
      "a zip archive; unpack it, or open it by its path with plait_bundle_open" },
    { MAGIC(2, "PK\3\4"), "a MediaPipe task bundle; open it by its path with plait_bundle_open" },
    { MAGIC(0, "LITERTLM"), "a LiteRT-LM bundle; open it by its path with plait_bundle_open" },
    { MAGIC(0, "\x1f\x8b\x08"), "compressed with gzip; unpack it first" },
    { MAGIC(257, "ustar"), "a tar archive; unpack it first" },
    { MAGIC(0, "\x89HDF"), "an HDF5 file, such as a Keras model" CONVERT },
    { MAGIC(0, "GGUF"), "a GGUF model" CONVERT },
    { MAGIC(4, "ORTM"), "an ONNX Runtime model" CONVERT },
    { MAGIC(4, "ET1"), "an ExecuTorch program" CONVERT },
    { MAGIC(4, "\0\0\0\0{\""), "a safetensors file, which has weights but no graph" },
    { MAGIC(0, "\x93NUMPY"), "a NumPy array, not a model" },
    { MAGIC(0, "\x89PNG"), "a PNG image, not a model" },
    { MAGIC(0, "\xff\xd8\xff"), "a JPEG image, not a model" },
};

static bool has_magic(const ir_blob *file, size_t offset, const char *magic, size_t magic_bytes)
{
    return file->bytes >= offset + magic_bytes &&
           !memcmp((const char *)file->data + offset, magic, magic_bytes);
}

/* A protocol buffer that begins with a small ir_version, then a later field of ModelProto. */
static bool is_onnx(const ir_blob *file)
{
    static const uint8_t next_keys[] = { 0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42 };
    const uint8_t *data = file->data;
    return file->bytes > 2 && data[0] == 0x08 && data[1] >= 3 && data[1] < 32 &&
           memchr(next_keys, data[2], sizeof next_keys);
}

/* NULL unless the file begins like text. */
static const char *describe_text(const ir_blob *file)
{
    char sample[SAMPLE_BYTES + 1] = { 0 };
    const size_t length = MIN(file->bytes, (size_t)SAMPLE_BYTES);
    memcpy(sample, file->data, length);
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)sample[i] < ' ' && (sample[i] < '\t' || sample[i] > '\r'))
            return NULL;
    const char first = sample[strspn(sample, "\xef\xbb\xbf \t\r\n")];
    if (first == '<')
        return "a web page (HTML or XML), not a model; download the raw file instead";
    if (first == '{')
        return "JSON text, not a model; for an nnpackage, give its folder";
    return "text, not a model";
}

static const char *describe(const ir_blob *file)
{
    if (!file->bytes)
        return "empty";
    for (size_t i = 0; i < COUNT_OF(known_files); i++) {
        const struct known_file *known = &known_files[i];
        if (has_magic(file, known->offset, known->magic, known->magic_bytes))
            return known->what;
    }
    if (is_onnx(file))
        return "an ONNX model, which this build of plait leaves out";
    const char *text = describe_text(file);
    if (text)
        return text;
    if (file->bytes < HEADER_BYTES)
        return "truncated: it is too short to be a model";
    return "not a tflite, circle or ONNX model: bytes 4 to 7 are neither TFL3 nor CIR0, and it "
           "does not begin with an ONNX version";
}

plait_status import_model(importer *self, const ir_blob *file, ir_module *model)
{
    for (const struct format *each = formats; each < formats + COUNT_OF(formats); each++)
        if (has_magic(file, each->offset, each->magic, each->magic_bytes))
            return each->read(self, file, model);
#ifndef PLAIT_WITHOUT_ONNX
    if (is_onnx(file))
        return import_onnx(self, file, model);
#endif
    return BAD_MODEL(self->err, "the file is %s", describe(file));
}
