/* Writing a backend: a shared object that exports `plait_plugin_v1` and links nothing of plait.
 *
 * Four lifetimes, each inside the one before:
 *   device    from open to close; one for each model that uses the backend
 *   weights   what programs of one model share, through plait_host.share
 *   program   from compile to release; one partition at fixed shapes; immutable
 *   instance  from instantiate to destroy; one session's use of a program
 *
 * The core calls open, close, compile and release one at a time for a device. Anything else may be
 * called from several threads at once, but never twice at once for one instance.
 *
 * Tensors enter and leave a partition in host memory. A backend with memory of its own uploads
 * and downloads them as part of the run, unless it offers buffers in which they can stay there.
 * A plugin never aborts, exits or prints.
 *
 * This ABI is frozen: members and codes are only ever appended. */
#ifndef PLAIT_PLUGIN_H
#define PLAIT_PLUGIN_H

#include "error.h"
#include "node.h"

enum { PLAIT_ABI_MAJOR = 1, PLAIT_SCRATCH_ALIGNMENT = 64 };

/* Each plugin defines these four as it likes. */
typedef struct plait_device plait_device;
typedef struct plait_program plait_program;
typedef struct plait_instance plait_instance;
typedef struct plait_device_buffer plait_device_buffer;

/* The least precise arithmetic that the user accepts for float32 tensors. A plugin may always be
 * more precise, so it takes a code that it does not know for PLAIT_PRECISION_FP32. */
typedef enum plait_precision {
    PLAIT_PRECISION_FP32,
    PLAIT_PRECISION_FP16,
    PLAIT_PRECISION_FAST /* Any arithmetic on 16 bits: half precision, bfloat16 or integers. */
} plait_precision;

/* A program's hold on shared objects. */
typedef struct plait_weights plait_weights;

/* How to make an object that programs share, such as packed weights. */
typedef struct plait_recipe {
    size_t size;
    const void *key; /* Copied. Typically the constants' ids and a layout, with no padding bytes. */
    size_t key_bytes;
    void *context;
    plait_status (*make)(void *context, void **object, plait_error *err);
    void (*release)(void *object); /* Called once no program holds the object, before close. */
    size_t bytes; /* The host memory that the object takes, which counts towards max_memory. */
} plait_recipe;

/* The core's services. The table outlives the device. */
typedef struct plait_host plait_host;
struct plait_host {
    size_t size;
    bool named;      /* The user asked for this backend, rather than plait choosing it. */
    bool fp16;       /* `precision` allows half precision. */
    int32_t threads; /* The most that a run's team will have. */

    /* A key of the plugin's own section, or its default. NULL for a key not declared. */
    const char *(*setting)(const plait_host *host, const char *key);
    void (*log)(const plait_host *host, plait_log_level level, const char *message);

    /* False unless a custom operator's options are a FlexBuffer map with a number under `key`. */
    bool (*option)(const plait_node *node, const char *key, double *value);
    /* Writes elements [first, first + count) of a constant tensor to `to`, in the tensor's type. */
    void (*decode)(const plait_tensor *tensor, size_t first, size_t count, void *to);
    /* Says, from a recipe's `make`, that a constant has been packed and that runs will not read its
     * stored bytes. They stay readable, but only as part of the model's file, which may change. */
    void (*evict)(const plait_host *host, const plait_constant *constant);
    /* Finds or makes an object, which then lives at least as long as the program being compiled. */
    plait_status (*share)(plait_weights *weights, const plait_recipe *recipe, void **object,
                          plait_error *err);

    /* The disk cache. It may forget anything. A hit is memory for the plugin to free(). */
    void *(*cache_read)(const plait_host *host, const void *key, size_t key_bytes, size_t *bytes);
    void (*cache_write)(const plait_host *host, const void *key, size_t key_bytes,
                        const void *value, size_t bytes);

    void *context; /* As given to plait_settings_add_plugin. NULL for a plugin from a file. */

    PLAIT_APPENDED plait_precision precision; /* The model's. A partition's may be higher. */
    /* Tells the user how far slow work, such as a search for kernels, has come: from 0 to 1. */
    PLAIT_APPENDED void (*progress)(const plait_host *host, const char *activity, double fraction);
    PLAIT_APPENDED void *opencl_context; /* The application's cl_context to work in, or NULL. */
};

/* A session's threads. They stay awake between the calls of one run, so a call costs about as
 * much as a barrier. */
typedef struct plait_team plait_team;
struct plait_team {
    size_t size;
    /* Calls `work` once for each piece below `count`, and returns when all are done. `member`, also
     * below `count`, names the thread. Piece i goes to member i if that starts on it in time, and
     * otherwise to the caller, member 0, so a piece must never wait for another. */
    void (*run)(plait_team *team, int32_t count,
                void (*work)(void *context, int32_t piece, int32_t member), void *context);
};

/* Nodes to run as one, in an order that respects their data and their state. All that it points to
 * outlives the program. */
typedef struct plait_partition {
    size_t size;
    int32_t node_count;
    const plait_node *const *nodes;
    /* Every tensor that the nodes touch: tensors[i]->index is i. The inputs come first, then the
     * variables, which are read and written in place, then the outputs. Those are the bound
     * tensors. Constants and the plugin's own intermediates follow. An output may also be read by
     * a later node of the partition. */
    int32_t tensor_count, input_count, variable_count, output_count;
    const plait_tensor *const *tensors;
    plait_weights *weights;
    bool fp16; /* `precision` allows half precision. */
    PLAIT_APPENDED plait_precision precision;
} plait_partition;

/* The partition's precision, under any release of the core. */
static inline plait_precision plait_partition_precision(const plait_partition *partition)
{
    if (PLAIT_HAS(partition, precision))
        return partition->precision;
    return partition->fp16 ? PLAIT_PRECISION_FP16 : PLAIT_PRECISION_FP32;
}

/* One kernel or launch. Compiling its nodes alone gives the same step again. */
typedef struct plait_step {
    size_t size;
    const char *name;
    int32_t node_count;
    const int32_t *nodes; /* Positions in plait_partition.nodes. */
    const char *source;   /* Generated kernel text, or NULL. */
} plait_step;

/* The core zeroes it and sets `size`. What it points to lives as long as the program. */
typedef struct plait_program_info {
    size_t size;
    size_t scratch_bytes; /* Host memory that a run needs. Nothing in it survives the run. */
    int32_t step_count;
    const plait_step *steps; /* An array whose stride is steps[0].size. */
    /* NULL, or what a search for kernels found, as words between blanks. `plait tune` gives them
     * back in the plugin's key `tuning`, among those of other programs. */
    PLAIT_APPENDED const char *tuning;
} plait_program_info;

/* Where a bound tensor lies on the device. This struct never changes. */
typedef struct plait_resident {
    plait_device_buffer *buffer; /* NULL if the tensor is in host memory alone. */
    bool upload;                 /* The run first fills it from the tensor's host memory. */
    bool download;               /* The run ends by copying it there. */
} plait_resident;

/* One run. It and its buffers stay valid until `wait` returns, or `submit` if there is no wait. */
typedef struct plait_run {
    size_t size;
    /* One for each bound tensor, aligned for one element and with no room to spare after it. They
     * do not overlap, except inputs with each other and as `features` allows, and may move between
     * runs. */
    void *const *buffers;
    void *scratch;
    plait_team *team;
    /* Poll plait_cancelled between steps and within long ones, and fail with PLAIT_CANCELLED. */
    const int32_t *cancel;
    double *step_seconds;                         /* If not NULL, receives the time of each step. */
    bool (*overdue)(const struct plait_run *run); /* NULL if only `cancel` can stop the run. */
    /* NULL, or one for each bound tensor. Only a plugin with `buffer_calls` is given any. Buffers
     * are shared only as host memory may be, and may be larger than their tensors. */
    PLAIT_APPENDED const plait_resident *residents;
} plait_run;

/* From any thread. Once true, it stays so for the rest of the run. */
static inline bool plait_cancelled(const plait_run *run)
{
    return __atomic_load_n(run->cancel, __ATOMIC_RELAXED) || (run->overdue && run->overdue(run));
}

/* The core zeroes it and sets `size`. Strings live as long as the device. */
typedef struct plait_device_info {
    size_t size;
    const char *description;
    /* For a device with memory of its own; otherwise 0. */
    double transfer_bytes_per_second;
    double round_trip_seconds; /* The cost of running an empty partition. */
} plait_device_info;

/* Memory on the device that outlives a run. Each call is complete when it returns, starts at a
 * buffer's first byte, and is for at least one byte. No run is using the buffer meanwhile. */
typedef struct plait_buffer_calls {
    size_t size;
    plait_status (*create)(plait_device *device, size_t bytes, plait_device_buffer **buffer,
                           plait_error *err);
    void (*release)(plait_device_buffer *buffer); /* Before the device closes. */
    plait_status (*write)(plait_device_buffer *to, const void *from, size_t bytes,
                          plait_error *err);
    plait_status (*read)(plait_device_buffer *from, void *to, size_t bytes, plait_error *err);
    plait_status (*copy)(plait_device_buffer *to, plait_device_buffer *from, size_t bytes,
                         plait_error *err);
    /* Optional. PLAIT_UNSUPPORTED for a kind of memory that the device cannot use. */
    plait_status (*import)(plait_device *device, const plait_memory *memory,
                           plait_device_buffer **buffer, plait_error *err);
} plait_buffer_calls;

/* A key of the INI section that is named after the plugin. */
typedef struct plait_key {
    const char *name;
    const char *default_value;
    const char *help;
} plait_key;

typedef enum plait_kind {
    PLAIT_KIND_UNDECLARED, /* Placed as an accelerator is, but it may use the session's threads. */
    PLAIT_KIND_REFERENCE,  /* It computes each operator as written, in fp32 or better. */
    PLAIT_KIND_CPU,        /* It may stand for `cpu`, and the section [cpu] is also its own. */
    PLAIT_KIND_ACCELERATOR /* A GPU or the like. It leaves the session's threads alone. */
} plait_kind;

/* The ranks of plait's own CPU plugins: for any CPU, and for one family. */
enum { PLAIT_RANK_PORTABLE = 10, PLAIT_RANK_NATIVE = 100 };

/* What the core must know to decide whether to load a plugin at all. It is an ELF note, which the
 * core reads from the file, so it holds no pointers. Define it with PLAIT_DECLARATION. */
typedef struct plait_declaration {
    uint32_t owner_bytes, note_bytes, note_type; /* It may grow, as `note_bytes` tells. */
    char owner[8];

    plait_kind kind;
    int32_t rank; /* `cpu` is the plugin of the CPU kind with the highest rank that opens. */
    /* Paths with a ':' between them. Unless one exists, the plugin is loaded only if the user names
     * it. Leave it empty if only `open` can tell whether there is a device. */
    char device_files[256];
} plait_declaration;

#define PLAIT_NOTE_OWNER "plait"
enum { PLAIT_NOTE_DECLARATION = 1 };

/* Mach-O has no notes, so there it is a section. A sanitizer would put padding around it. */
#if defined(__APPLE__)
#define PLAIT_NOTE_SECTION "__plait_note"
#define PLAIT_NOTE_ __attribute__((section("__TEXT," PLAIT_NOTE_SECTION), aligned(4), used))
#elif defined(__clang__)
#define PLAIT_NOTE_ \
    __attribute__((section(".note.plait"), aligned(4), used, no_sanitize("address")))
#else
#define PLAIT_NOTE_ __attribute__((section(".note.plait"), aligned(4), used))
#endif

/* As in PLAIT_DECLARATION(declaration, PLAIT_KIND_CPU, 200, ""); the vtable points to it. */
#define PLAIT_DECLARATION(name, ...)                                                            \
    PLAIT_NOTE_ static const plait_declaration name = {                                         \
        sizeof PLAIT_NOTE_OWNER, sizeof(plait_declaration) - offsetof(plait_declaration, kind), \
        PLAIT_NOTE_DECLARATION, PLAIT_NOTE_OWNER, __VA_ARGS__                                   \
    }

/* Members marked optional may be NULL, or lie past `size`. */
typedef struct plait_plugin {
    size_t size;
    int32_t abi_major;    /* PLAIT_ABI_MAJOR */
    int32_t node_version; /* PLAIT_NODE_VERSION. The core withholds newer nodes. */
    const char *name;     /* As the file is named, less ".so". */

    /* Safe on any CPU and with no driver: fails with PLAIT_UNAVAILABLE and the reason. */
    plait_status (*open)(const plait_host *host, plait_device **device, plait_device_info *info,
                         plait_error *err);
    void (*close)(plait_device *device);

    /* Pure. NULL if the plugin takes the node, else why not, as a string that is never freed. The
     * core has not checked a custom operator's operands, and only those may be empty. */
    const char *(*validate)(const plait_device *device, const plait_node *node);

    /* Free to fuse, re-lay and pack. PLAIT_UNSUPPORTED sends the nodes to the next backend. */
    plait_status (*compile)(plait_device *device, const plait_partition *partition,
                            plait_program **program, plait_program_info *info, plait_error *err);
    void (*release)(plait_program *program);

    /* Runs the program, or with `wait`, starts it. `instance` is NULL without `instantiate`. */
    plait_status (*submit)(const plait_program *program, plait_instance *instance,
                           const plait_run *run, plait_error *err);

    /* Optional. Called once after each submit that succeeded. */
    plait_status (*wait)(plait_instance *instance, plait_error *err);
    /* Optional, as a pair. */
    plait_status (*instantiate)(const plait_program *program, plait_instance **instance,
                                plait_error *err);
    void (*destroy)(plait_instance *instance);

    /* Optional. The seconds that a valid node would take. A plugin without it is used only when
     * the user names it. */
    double (*estimate)(const plait_device *device, const plait_node *node);
    /* Roughly what opening the device and compiling cost. plait does not open a backend unasked
     * for a model too small to repay it. */
    double start_seconds;

    const plait_key *keys; /* Optional. Ends with a NULL name. */

    /* Optional, as a pair. Host memory that the device transfers fastest; NULL if none is left. */
    void *(*allocate)(plait_device *device, size_t bytes);
    void (*deallocate)(plait_device *device, void *memory);

    /* Optional. Gives the shape of one output of a custom operator that `validate` took, from its
     * inputs' shapes, its constants and its options. `rank` and `dim` begin as the model declares
     * them, and stay so without this. `validate` is asked again once the shapes are final.
     *
     * If the shape depends on an input that is no constant, set `rank` to PLAIT_SHAPE_NEEDS_VALUES.
     * Each run then asks again just before the node, for each output in turn. `rank` then begins as
     * that code, and every input is a constant: one whose id is 0 lasts for this call alone. */
    plait_status (*infer)(const plait_device *device, const plait_node *node, int32_t output,
                          int32_t *rank, int32_t *dim, plait_error *err);

    uint64_t features; /* Optional. A set of the bits below. */

    PLAIT_APPENDED const plait_declaration *declaration; /* Optional. */
    /* Optional. With it, variables and the like stay on the device from run to run. */
    PLAIT_APPENDED const plait_buffer_calls *buffer_calls;
} plait_plugin;

enum { PLAIT_SHAPE_NEEDS_VALUES = -1 };

enum {
    /* The result of a DYNAMIC_UPDATE_SLICE or a SCATTER_INTO may be bound to the very buffer of its
     * first input, if no other node reads that. */
    PLAIT_UPDATES_IN_PLACE = 1,
};

PLAIT_API const plait_plugin plait_plugin_v1;

#endif
