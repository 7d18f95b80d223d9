/* Embedding plait: open a model, make a session, run it.
 *
 * A model is immutable, and any number of sessions on any threads may share it. A session is for
 * one thread at a time, and so are settings while they are being changed.
 *
 * The caller frees what a `new`, `open` or `from` function gives it. Other pointers that plait
 * returns are borrowed, and arguments are copied unless it says otherwise. Every `err` may be NULL,
 * and every free function takes NULL. */
#ifndef PLAIT_PLAIT_H
#define PLAIT_PLAIT_H

#include "base.h"

typedef struct plait_settings plait_settings;
typedef struct plait_model plait_model;
typedef struct plait_session plait_session;
typedef struct plait_buffer plait_buffer;
struct plait_plugin;

PLAIT_API const char *plait_version(void);

/* Settings. Later wins: defaults, an nnpackage's own, the INI file, the environment, then
 * plait_settings_set, whatever the order of the calls. A model takes a copy when it opens. */

PLAIT_API plait_status plait_settings_new(plait_settings **settings, plait_error *err);
PLAIT_API void plait_settings_free(plait_settings *settings);
/* Reads an INI file, in place of the one that PLAIT_CONFIG names. */
PLAIT_API plait_status plait_settings_load(plait_settings *settings, const char *path,
                                           plait_error *err);
/* `key` is "section.key", as in "ops.CONV_2D"; a bare key belongs to [runtime]. */
PLAIT_API plait_status plait_settings_set(plait_settings *settings, const char *key,
                                          const char *value, plait_error *err);
/* The value in force for a numeric key of [runtime], such as "max_image_pixels". */
PLAIT_API plait_status plait_settings_number(const plait_settings *settings, const char *key,
                                             uint64_t *value, plait_error *err);
/* plait never prints. Warnings go to `log`, from any thread, for as long as a model lives. */
PLAIT_API void plait_settings_log(plait_settings *settings,
                                  void (*log)(void *context, plait_log_level level,
                                              const char *message),
                                  void *context);
/* `progress` is told how far a backend has come with slow work, from 0 to 1, from any thread. */
PLAIT_API void plait_settings_progress(plait_settings *settings,
                                       void (*progress)(void *context, const char *backend,
                                                        const char *activity, double fraction),
                                       void *context);
/* Offers a plugin that is part of the program, in place of any file of its name. It gets `context`
 * as plait_host.context. Both must outlive the models. */
PLAIT_API plait_status plait_settings_add_plugin(plait_settings *settings,
                                                 const struct plait_plugin *plugin, void *context,
                                                 plait_error *err);
/* Makes an OpenCL backend work in the application's cl_context, on its first device, so that it can
 * import that context's buffers. It must outlive the models. NULL takes it back. */
PLAIT_API void plait_settings_opencl_context(plait_settings *settings, void *context);

/* Models. `settings` may be NULL. */

/* Opens a .tflite or .circle file or an nnpackage folder. The content tells which. */
PLAIT_API plait_status plait_model_open(const char *path, const plait_settings *settings,
                                        plait_model **model, plait_error *err);
/* `data` may have any alignment. It is borrowed until the model and its sessions are freed. */
PLAIT_API plait_status plait_model_from_memory(const void *data, size_t bytes,
                                               const plait_settings *settings, plait_model **model,
                                               plait_error *err);
/* Sessions keep their model alive, so the order of freeing does not matter. */
PLAIT_API void plait_model_free(plait_model *model);

PLAIT_API size_t plait_model_signature_count(const plait_model *model);
PLAIT_API const char *plait_model_signature_key(const plait_model *model, size_t index);
/* The subgraph that a signature runs, or 0 past the end. */
PLAIT_API size_t plait_model_signature_subgraph(const plait_model *model, size_t index);
PLAIT_API size_t plait_model_subgraph_count(const plait_model *model);
/* A tensor as the file declares it, by its index there, or NULL past the end. The `index` of a
 * session's input or output is such an index. The pointer lasts as long as the model. */
PLAIT_API const plait_tensor *plait_model_tensor(const plait_model *model, size_t subgraph,
                                                 size_t index);
/* The name of one of the file's operators, or NULL past the end. `in` and `out` receive indices of
 * tensors, with -1 for an input that is left out. All last as long as the model. */
PLAIT_API const char *plait_model_operator(const plait_model *model, size_t subgraph, size_t index,
                                           const int32_t **in, size_t *in_count,
                                           const int32_t **out, size_t *out_count);
/* Whether a run may depend on earlier ones: through a variable, a table or random numbers. */
PLAIT_API bool plait_model_has_state(const plait_model *model);
/* A named metadata buffer of the file, such as "TFLITE_METADATA", or NULL. */
PLAIT_API const void *plait_model_metadata(const plait_model *model, const char *name,
                                           size_t *bytes);
/* One of the files that the model was read from, or NULL past the end. Those of an nnpackage are
 * named relative to its folder, and a model from memory has one. */
PLAIT_API const void *plait_model_file(const plait_model *model, size_t index, const char **name,
                                       size_t *bytes);
/* Copies bytes of such a file, or of a tensor's constant. Those may be mapped, and so unsafe to
 * read directly if somebody overwrites the file; this fails with PLAIT_IO_ERROR instead. */
PLAIT_API plait_status plait_model_copy(const plait_model *model, const void *from, size_t bytes,
                                        void *to, plait_error *err);

/* Sessions. A session owns its activations, its threads and the model's state. */

PLAIT_API plait_status plait_session_new(plait_model *model, plait_session **session,
                                         plait_error *err);
PLAIT_API void plait_session_free(plait_session *session);

/* Chooses the signature that the calls below refer to; NULL, as at first, is the main subgraph.
 * Signatures share state, and each keeps its own shapes and buffers. Inputs and outputs are in
 * the order of the signature's subgraph. */
PLAIT_API plait_status plait_session_select(plait_session *session, const char *key,
                                            plait_error *err);

PLAIT_API size_t plait_session_input_count(const plait_session *session);
PLAIT_API size_t plait_session_output_count(const plait_session *session);
/* NULL past the end. The pointer lasts as long as the session. An output's shape follows a resize
 * at the next prepare or, where it depends on data, at the next run. */
PLAIT_API const plait_tensor *plait_session_input(const plait_session *session, size_t index);
PLAIT_API const plait_tensor *plait_session_output(const plait_session *session, size_t index);
/* The name that the signature gives it or, failing that, the tensor's own. */
PLAIT_API const char *plait_session_input_name(const plait_session *session, size_t index);
PLAIT_API const char *plait_session_output_name(const plait_session *session, size_t index);
/* By either name. */
PLAIT_API plait_status plait_session_find_input(const plait_session *session, const char *name,
                                                size_t *index, plait_error *err);
PLAIT_API plait_status plait_session_find_output(const plait_session *session, const char *name,
                                                 size_t *index, plait_error *err);

/* A change of shape drops the input's binding and contents. Shapes seen before are remembered. */
PLAIT_API plait_status plait_session_resize(plait_session *session, size_t input, int32_t rank,
                                            const int32_t *dim, plait_error *err);
/* Resizes each input to the shape of the caller's data for it, but only where the model plainly
 * allows that, so that data of the wrong size is not run. `given` has an entry for each input, of
 * which only the shape is read; NULL leaves that input alone.
 *
 * A shape may differ from the declared one, or from the last that plait_session_resize gave, in the
 * axes that the file leaves open, and in the first if every output's first axis follows it; to tell
 * that, the session prepares. If the file gives no rank, any shape fits. A refusal is
 * PLAIT_BAD_INPUT, ends with `advice` on how to ask for a resize, and keeps the earlier shapes. */
PLAIT_API plait_status plait_session_fit(plait_session *session, const plait_tensor *const *given,
                                         const char *advice, plait_error *err);
/* Places, compiles and allocates for the present shapes. A run does so itself if it must. */
PLAIT_API plait_status plait_session_prepare(plait_session *session, plait_error *err);
/* Whether the session is prepared, and a run is sure to leave the outputs' shapes as they are. */
PLAIT_API bool plait_session_shapes_known(const plait_session *session);

/* Lends the session a buffer for every later run; NULL takes it back. An input's `bytes` must be
 * the tensor's, and an output's at least that. Inputs are only read, except one whose tensor has
 * `variable` set. That is an operator's state, such as a cache of circle's ATTENTION: it is updated
 * in place, and read-only memory is refused for it. An output may be given an input's buffer: a
 * key-value cache is then updated where it lies. */
PLAIT_API plait_status plait_session_bind_input(plait_session *session, size_t index,
                                                const void *data, size_t bytes, plait_error *err);
PLAIT_API plait_status plait_session_bind_output(plait_session *session, size_t index, void *data,
                                                 size_t bytes, plait_error *err);
/* Binds a buffer for an output whose size is not known beforehand. An output that cannot be written
 * there stays in the session's memory, and plait_session_output_data says where it is. */
PLAIT_API plait_status plait_session_offer_output(plait_session *session, size_t index, void *data,
                                                  size_t bytes, plait_error *err);
/* The session's own buffer for an input, zeroed at first, which runs use from now on in place of
 * a bound one. It lasts until that input is resized. Like an unbound output's, it is pinned memory
 * where a GPU offers that; prepare first, if plait is to choose the backend. */
PLAIT_API plait_status plait_session_input_buffer(plait_session *session, size_t index, void **data,
                                                  plait_error *err);
/* Where the last run left an output, or NULL. It lasts until the next resize, prepare or run. */
PLAIT_API const void *plait_session_output_data(const plait_session *session, size_t index);

PLAIT_API plait_status plait_session_run(plait_session *session, plait_error *err);
/* Begins a run on another thread. Until plait_session_wait has given its result, the session may
 * only be cancelled or freed. Two sessions let one frame's upload overlap another's compute. */
PLAIT_API plait_status plait_session_start(plait_session *session, plait_error *err);
PLAIT_API plait_status plait_session_wait(plait_session *session, plait_error *err);
/* Puts every variable and table back as it was when the session began. */
PLAIT_API plait_status plait_session_reset(plait_session *session, plait_error *err);
/* From any thread: makes the run in progress fail with PLAIT_CANCELLED. */
PLAIT_API void plait_session_cancel(plait_session *session);
/* Each later run fails likewise once it has taken this long, preparing aside. 0 is no limit. It
 * begins as the setting deadline_ms. A run that stops may have changed part of the state. */
PLAIT_API void plait_session_deadline(plait_session *session, uint64_t milliseconds);
/* Later runs call `poll` wherever they look for a cancellation, and are cancelled if it returns
 * true. That is often, and from any of their threads. It must not use the session. NULL ends it. */
PLAIT_API void plait_session_interrupt(plait_session *session, bool (*poll)(void *context),
                                       void *context);

/* Buffers on a device, for inputs and outputs that the host has no need to see, such as key-value
 * caches. A buffer serves any session of its model, and keeps the model alive. It is for one thread
 * at a time, along with the sessions that it is bound to. */

/* Zeroed memory on the session's device or, if it has none, on the host. Prepare first, if plait is
 * to choose the backend. */
PLAIT_API plait_status plait_buffer_new(plait_session *session, size_t bytes, plait_buffer **buffer,
                                        plait_error *err);
/* Memory of the application's, whose own work on it must be complete before each run. */
PLAIT_API plait_status plait_buffer_from_memory(plait_session *session, const plait_memory *memory,
                                                plait_buffer **buffer, plait_error *err);
/* No session may run with it bound afterwards. */
PLAIT_API void plait_buffer_free(plait_buffer *buffer);
/* Each copies the buffer's first `bytes`. */
PLAIT_API plait_status plait_buffer_write(plait_buffer *buffer, const void *from, size_t bytes,
                                          plait_error *err);
PLAIT_API plait_status plait_buffer_read(plait_buffer *buffer, void *to, size_t bytes,
                                         plait_error *err);
/* As plait_session_bind_input and plait_session_bind_output. plait_session_output_data gives NULL
 * for such an output. */
PLAIT_API plait_status plait_session_attach_input(plait_session *session, size_t index,
                                                  plait_buffer *buffer, plait_error *err);
PLAIT_API plait_status plait_session_attach_output(plait_session *session, size_t index,
                                                   plait_buffer *buffer, plait_error *err);

/* Inner tensors and variables. `tensor` is an index in the chosen signature's subgraph, as for
 * plait_model_tensor. */

/* By the name that the signature gives an output or an input, or else by the tensor's own. */
PLAIT_API plait_status plait_session_find_tensor(const plait_session *session, const char *name,
                                                 int32_t *tensor, plait_error *err);
/* Makes these tensors the signature's outputs, in this order; a count of 0 brings back its own.
 * Runs then skip each operator that neither they nor the state need, and fuse the rest as before.
 * Inputs and state stay. The earlier outputs' bindings, data and plait_tensor pointers do not. */
PLAIT_API plait_status plait_session_choose_outputs(plait_session *session, const int32_t *tensors,
                                                    size_t count, plait_error *err);
/* Describes any tensor, with the shape that the last prepare or run found for it, or else with the
 * declared one. Set `described->size` first. */
PLAIT_API plait_status plait_session_describe(const plait_session *session, int32_t tensor,
                                              plait_tensor *described, plait_error *err);
/* The memory of a tensor that has `variable` set, such as an LSTM's state, to read or write between
 * runs. It lasts until that variable is resized. */
PLAIT_API plait_status plait_session_variable(plait_session *session, int32_t tensor, void **data,
                                              plait_error *err);
/* For a recurrent layer at another batch size. A change of shape resets the variable. */
PLAIT_API plait_status plait_session_resize_variable(plait_session *session, int32_t tensor,
                                                     int32_t rank, const int32_t *dim,
                                                     plait_error *err);
/* Resets those tensors of the signature alone, and leaves resource variables and tables. */
PLAIT_API plait_status plait_session_reset_variables(plait_session *session, plait_error *err);

/* Float input and output. Each converts all of a tensor's elements as the QUANTIZE or DEQUANTIZE
 * operator would, and copies those of a float32 tensor. Both buffers are aligned for an element. */

PLAIT_API plait_status plait_quantize(const plait_tensor *tensor, const float *from, void *to,
                                      plait_error *err);
PLAIT_API plait_status plait_dequantize(const plait_tensor *tensor, const void *from, float *to,
                                        plait_error *err);

#endif
