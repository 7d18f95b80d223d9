/* Recordings, through a model whose output is its input: a tenth of a second at 16 kHz. */
#include "cli/harness.h"

#include <math.h>
#include <plait/op_codes.h>
#include <sndfile.h>

enum { RATE = 16000, WINDOW = 1600, TONE = 440, MAX_SAMPLES = 1 << 21, EDGE = 100 };
enum { WAV_16 = SF_FORMAT_WAV | SF_FORMAT_PCM_16, FLAC_24 = SF_FORMAT_FLAC | SF_FORMAT_PCM_24 };

static float tone(double hertz, size_t frame, int rate)
{
    return (float)(0.4 * sin(2 * M_PI * hertz * (double)frame / rate));
}

/* The first channel has the tone, and the others are silent. */
static void write_sound(const char *name, int format, int rate, int channels, double seconds,
                        double hertz)
{
    static float samples[MAX_SAMPLES];
    const size_t frames = (size_t)lround(seconds * rate);
    for (size_t i = 0; i < frames * (size_t)channels; i++)
        samples[i] = i % (size_t)channels ? 0 : tone(hertz, i / (size_t)channels, rate);
    SNDFILE *file = sf_open(scratch_path(name), SFM_WRITE, &(SF_INFO){ 0, rate, channels, format });
    ck_assert_int_eq(sf_writef_float(file, samples, (sf_count_t)frames), frames);
    sf_close(file);
}

static void write_model(void)
{
    const flat_ref content = TABLE(F_BYTE(0, 4), F_REF(1, TABLE(F_INT(0, RATE), F_INT(1, 1))));
    const flat_ref inputs = TABLES(TABLE(F_REF(3, content)));
    const flat_file metadata =
        flat_finish(TABLE(F_REF(3, TABLES(TABLE(F_REF(2, inputs))))), "M001");
    write_described("m", identity_graph((tflite_tensor){ "x", TFLITE_F32, .shape = INTS(WINDOW) }),
                    metadata);
}

static const struct form {
    int format, rate, channels;
    double seconds;
    float tolerance;
} forms[] = {
    { WAV_16, RATE, 1, 0.25, 1e-4F },
    { SF_FORMAT_WAV | SF_FORMAT_PCM_U8, 8000, 1, 0.25, 2e-2F },
    { SF_FORMAT_WAV | SF_FORMAT_PCM_24, 44100, 2, 0.25, 1e-3F },
    { SF_FORMAT_WAVEX | SF_FORMAT_FLOAT, 48000, 6, 0.25, 1e-4F },
    { SF_FORMAT_WAV | SF_FORMAT_DOUBLE, 12348, 1, 0.25, 1e-2F },
    { FLAC_24, 96000, 2, 0.25, 1e-4F },
    { WAV_16, 8000, 1, 70.05, 1e-3F }, /* Longer than is decoded at once. */
};

START_TEST(each_form_gives_the_same_tone_padded_with_silence)
{
    const struct form *row = &forms[_i];
    write_model();
    write_sound("A.WAV", row->format, row->rate, row->channels, row->seconds, TONE);
    output_of("plait run m -i A.WAV -o .");
    size_t bytes;
    const float *got = npy_elements("output_0.npy", &bytes);
    const size_t frames = (size_t)lround(row->seconds * RATE);
    ck_assert_uint_eq(bytes, round_up(frames, WINDOW) * sizeof *got);
    float worst = 0;
    for (size_t i = EDGE; i < frames - EDGE; i++)
        worst = fmaxf(worst, fabsf(got[i] - tone(TONE, i, RATE) / (float)row->channels));
    for (size_t i = frames; i < bytes / sizeof *got; i++)
        worst = fmaxf(worst, fabsf(got[i]));
    ck_assert_float_lt(worst, row->tolerance);
}
END_TEST

START_TEST(a_tone_too_high_for_the_model_does_not_fold_down)
{
    write_model();
    write_sound("a", FLAC_24, 44100, 1, 0.3, 10000);
    ck_assert_double_lt(
        member(json_of("plait run m -i a --json"), "windows/1/outputs/0/max")->valuedouble, 1e-4);
}
END_TEST

static const struct timing {
    const char *flags, *times;
} timings[] = {
    { "", "0-0.1 0.1-0.2 0.2-0.25 " },
    { "--hop 0.075", "0-0.1 0.075-0.175 0.15-0.25 " },
    { "--hop 0.2s", "0-0.1 0.2-0.25 " },
    { "--rate 8000", "0-0.2 0.2-0.25 " },
};

START_TEST(windows_have_their_times)
{
    write_model();
    write_sound("a", WAV_16, 44100, 1, 0.25, TONE);
    const cJSON *report = json_of(formatted("plait run m -i a --json %s", timings[_i].flags));
    const char *times = "";
    for (const cJSON *each = member(report, "windows")->child; each; each = each->next)
        times = formatted("%s%g-%g ", times, member(each, "start")->valuedouble,
                          member(each, "end")->valuedouble);
    ck_assert_str_eq(times, timings[_i].times);
    ck_assert_double_eq(member(report, "duration")->valuedouble, 0.25);
}
END_TEST

START_TEST(channels_and_quantisation_follow_the_input)
{
    write_identity(
        "m", (tflite_tensor){ "x", TFLITE_I8, INTS(1, 2, 16), .quant = tflite_quant(0.01F, 3) });
    write_sound("a", WAV_16, RATE, 2, 0.001, RATE / 4.0);
    output_of("plait run m -i a --rate 16000 -o .");
    int8_t wanted[2][16];
    for (int i = 0; i < 16; i++) {
        wanted[0][i] = (int8_t)(i % 2 == 0 ? 3 : i % 4 == 1 ? 43 : -37);
        wanted[1][i] = 3;
    }
    assert_npy_holds("output_0.npy", wanted, sizeof wanted);
}
END_TEST

/* Only the last of its three windows is loud enough for exp(exp(exp(x))) to overflow a half. */
START_TEST(tuning_measures_every_window)
{
    static const float sound[3 * WINDOW] = { [3 * WINDOW - 1] = .95F };
    SNDFILE *file = sf_open(scratch_path("a"), SFM_WRITE, &(SF_INFO){ 0, RATE, 1, WAV_16 });
    sf_writef_float(file, sound, sizeof sound / sizeof *sound);
    sf_close(file);
    write_wide_chain("m", WINDOW, FLAT_LIST(int, PLAIT_OP_EXP, PLAIT_OP_EXP, PLAIT_OP_EXP));
    ASSERT_CONTAINS(
        output_of("plait tune m -i a --rate 16000 --tolerance 5% -o t.ini --budget 2 "
                  "--set plugin_path=$TEST_PLUGINS --backends toy --threads 1 && cat t.ini"),
        "16 bits throughout, error infinite");
}
END_TEST

static const command_case cases[] = {
    { "an open length is the recording's", "plait run open -i a.wav --rate 16000", 0,
      "float32 [1, 4000]", NULL },
    { "an unknown rate", "plait run open -i a.wav", 1, NULL, "--rate 16000" },
    { "a model of features", "plait run features -i a.wav --rate 16000", 1, NULL, "no waveform" },
    { "a pipe", "cat a.flac | plait run m -i /dev/stdin", 0, "0.900  1.000", NULL },
    { "other commands take the first window", "plait bench m -i a.wav --runs 1", 0, "edian", NULL },
    { "a cut header", "head -c 30 a.wav >x; plait run m -i x", 1, NULL, "cannot be read" },
    { "no samples", "head -c 44 a.wav >x; plait run m -i x", 1, NULL, "no sound" },
    { "a cut FLAC", "head -c -900 a.flac >x; plait run m -i x", 1, NULL, "cut short" },
    { "an absurd rate", "plait run m -i slow.wav", 1, NULL, "is 10 Hz" },
};

START_TEST(commands_end_as_stated)
{
    write_model();
    write_identity("open",
                   (tflite_tensor){ "x", TFLITE_F32, INTS(1, 1), .shape_signature = INTS(-1, -1) });
    write_identity("features", (tflite_tensor){ "x", TFLITE_F32, .shape = INTS(1, 49, 10, 1) });
    write_sound("a.wav", WAV_16, RATE, 1, 0.25, TONE);
    write_sound("a.flac", FLAC_24, RATE, 1, 1, TONE);
    write_sound("slow.wav", WAV_16, 10, 1, 1, 1);
    check_outcome(&cases[_i]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("audio");
    ADD_TABLE_TEST(suite, each_form_gives_the_same_tone_padded_with_silence, forms);
    ADD_TEST(suite, a_tone_too_high_for_the_model_does_not_fold_down);
    ADD_TABLE_TEST(suite, windows_have_their_times, timings);
    ADD_TEST(suite, channels_and_quantisation_follow_the_input);
    ADD_TABLE_TEST(suite, commands_end_as_stated, cases);
    ADD_TEST(suite, tuning_measures_every_window);
    return suite;
}
