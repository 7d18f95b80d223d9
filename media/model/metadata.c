#include "media/model/metadata.h"

#include "base/flatbuffer.h"
#include "base/number.h"

#include <math.h>

/* Positions of fields, and values, in TensorFlow Lite's metadata schema. */
enum { MODEL_SUBGRAPHS = 3 };
enum { SUBGRAPH_INPUTS = 2, SUBGRAPH_OUTPUTS = 3 };
enum { TENSOR_CONTENT = 3, TENSOR_PROCESS_UNITS = 4, TENSOR_FILES = 6 };
enum { CONTENT_KIND, CONTENT_PROPERTIES, KIND_AUDIO = 4 };
enum { AUDIO_RATE, AUDIO_CHANNELS };
enum { UNIT_KIND, UNIT_OPTIONS, KIND_NORMALISATION = 1 };
enum { NORMALISATION_MEAN, NORMALISATION_STD };
enum { FILE_NAME = 0, FILE_ROLE = 2, ROLE_AXIS_LABELS = 2, ROLE_VALUE_LABELS = 3 };

static fb_vector described_tensors(const plait_model *model, fb_buffer *buffer, int side)
{
    *buffer = (fb_buffer){ 0 };
    buffer->data = plait_model_metadata(model, "TFLITE_METADATA", &buffer->bytes);
    if (!buffer->data)
        return (fb_vector){ 0 };
    const fb_vector subgraphs = fb_tables(fb_root(buffer), MODEL_SUBGRAPHS);
    return subgraphs.count ? fb_tables(fb_table_at(subgraphs, 0), side) : (fb_vector){ 0 };
}

bool is_main_input(const plait_model *model, const plait_tensor *input)
{
    const plait_tensor *declared = plait_model_tensor(model, 0, (size_t)input->index);
    return declared && strcmp(declared->name, input->name) == 0;
}

/* The metadata describes the main subgraph, which a choice among signatures may have left. */
static bool find_input(const plait_model *model, const plait_session *session, size_t index,
                       fb_buffer *buffer, fb_table *described)
{
    const fb_vector inputs = described_tensors(model, buffer, SUBGRAPH_INPUTS);
    if (index >= (size_t)inputs.count || !is_main_input(model, plait_session_input(session, index)))
        return false;
    *described = fb_table_at(inputs, (int32_t)index);
    return true;
}

static bool read_channels(fb_table normalisation, int field, double floor,
                          plait_channel_values *values)
{
    const fb_vector stored = fb_items(normalisation, field, sizeof(float));
    if (stored.count < 1 || (size_t)stored.count > COUNT_OF(values->value))
        return false;
    values->count = (size_t)stored.count;
    for (size_t i = 0; i < values->count; i++) {
        float value;
        memcpy(&value, stored.data + i * sizeof value, sizeof value);
        if (!isfinite(value) || value <= floor)
            return false;
        values->value[i] = value;
    }
    return true;
}

bool metadata_normalisation(const plait_model *model, const plait_session *session, size_t index,
                            plait_channel_values *mean, plait_channel_values *std)
{
    fb_buffer buffer;
    fb_table input;
    if (!find_input(model, session, index, &buffer, &input))
        return false;
    const fb_vector units = fb_tables(input, TENSOR_PROCESS_UNITS);
    for (int32_t i = 0; i < units.count; i++) {
        const fb_table unit = fb_table_at(units, i);
        if (fb_unsigned(unit, UNIT_KIND, 1) != KIND_NORMALISATION)
            continue;
        const fb_table normalisation = fb_child(unit, UNIT_OPTIONS);
        return read_channels(normalisation, NORMALISATION_MEAN, -INFINITY, mean) &&
               read_channels(normalisation, NORMALISATION_STD, 0, std) && !buffer.damaged;
    }
    return false;
}

void metadata_audio(const plait_model *model, const plait_session *session, size_t index,
                    int32_t *rate, int32_t *channels)
{
    fb_buffer buffer;
    fb_table input;
    *rate = *channels = 0;
    if (!find_input(model, session, index, &buffer, &input))
        return;
    const fb_table content = fb_child(input, TENSOR_CONTENT);
    if (fb_unsigned(content, CONTENT_KIND, 1) != KIND_AUDIO)
        return;
    const fb_table audio = fb_child(content, CONTENT_PROPERTIES);
    *rate = (int32_t)fb_signed(audio, AUDIO_RATE, sizeof *rate, 0);
    *channels = (int32_t)fb_signed(audio, AUDIO_CHANNELS, sizeof *channels, 0);
}

const char *metadata_labels_name(const plait_model *model)
{
    fb_buffer buffer;
    const fb_vector outputs = described_tensors(model, &buffer, SUBGRAPH_OUTPUTS);
    for (int32_t i = 0; i < outputs.count; i++) {
        const fb_vector files = fb_tables(fb_table_at(outputs, i), TENSOR_FILES);
        for (int32_t j = 0; j < files.count; j++) {
            const fb_table file = fb_table_at(files, j);
            const uint64_t role = fb_unsigned(file, FILE_ROLE, 1);
            if (role == ROLE_AXIS_LABELS || role == ROLE_VALUE_LABELS)
                return fb_string(file, FILE_NAME);
        }
    }
    return NULL;
}
