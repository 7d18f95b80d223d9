/* A plugin for qemu-user 7.2 on x86-64, which feeds the models with what the guest executes.
 *
 * The guest calls getppid() three times: before a run that warms the caches, before the run that
 * counts, and after it. For each such triple this writes the file OUT.N, with a line for the
 * misses, each block, each of its instructions, and each mapping. Arguments: core=NAME,out=OUT. */
#include "bench/arm/pipeline.h"
#include "bench/arm/replay.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Debian has no header for qemu's plugins, and LLVM's is in a package of 300 MB. */
#define EXPORTED __attribute__((visibility("default")))
EXPORTED int qemu_plugin_version = 1;
EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
size_t qemu_plugin_tb_n_insns(void *tb);
uint64_t qemu_plugin_tb_vaddr(void *tb);
void *qemu_plugin_tb_get_insn(void *tb, size_t index);
const void *qemu_plugin_insn_data(void *insn);
unsigned qemu_plugin_mem_size_shift(uint32_t info);
void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, void *));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void (*call)(uint64_t, unsigned, int64_t));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, void (*call)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn,
                                      void (*call)(unsigned, uint32_t, uint64_t, void *), int flags,
                                      int accesses, void *data);
void LLVMInitializeAArch64TargetInfo(void), LLVMInitializeAArch64TargetMC(void),
    LLVMInitializeAArch64Disassembler(void);
void *LLVMCreateDisasmCPUFeatures(const char *triple, const char *cpu, const char *features, void *,
                                  int, void *, void *);
size_t LLVMDisasmInstruction(void *context, const void *bytes, uint64_t size, uint64_t pc,
                             char *text, size_t text_size);

enum { GETPPID = 173, SYSCALL_REGISTER = 8, LOADS_AND_STORES = 3, PREDICTOR_BITS = 13 };
/* qemu's CPUARMState begins with sixteen 32-bit registers, and then has x0 to sp. */
enum { REGISTERS_OFFSET = 64 };

typedef struct step {
    uint64_t end_address; /* Of the latest access. */
    bool is_final;        /* See replay_step. */
    int64_t cycles;
    char text[72];
} step;

typedef struct block {
    struct block *next;
    uint64_t pc;
    int64_t runs;
    size_t count;
    bool prefetches;
    instruction *instructions;
    step steps[];
} block;

static enum { IDLE, WARMING, COUNTING } phase;
static const char *out_prefix;
static void *disassembler;
static const uint64_t *registers;
static uint64_t registers_before[STACK_POINTER + 1];
static block *blocks, *running;
static pipeline scoreboard;
static caches memory;

static void *checked(void *pointer, const char *what)
{
    if (!pointer) {
        (void)fprintf(stderr, "trace: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
    return pointer;
}

/* Guesses each block's successor from it and the path that led there, with two tries to learn. */
static bool is_predicted(const block *from, const block *to)
{
    static struct guess {
        uint64_t pc;
        bool is_sure;
    } guesses[1 << PREDICTOR_BITS], usual[1 << PREDICTOR_BITS];
    static uint64_t history;
    const uint64_t mixer = 0x9e3779b97f4a7c15, here = from->pc * mixer;
    struct guess *by_path = &guesses[(here ^ history) * mixer >> (64 - PREDICTOR_BITS)];
    struct guess *by_place = &usual[here >> (64 - PREDICTOR_BITS)];
    history = history << 2 ^ (to->pc * mixer >> 62);
    if (by_path->pc == to->pc)
        return by_path->is_sure = true;
    const bool is_right = !by_path->is_sure && by_place->pc == to->pc;
    if (!is_right && !by_path->is_sure)
        by_path->pc = to->pc;
    by_path->is_sure = false;
    if (by_place->pc != to->pc && !by_place->is_sure)
        by_place->pc = to->pc;
    by_place->is_sure = by_place->pc == to->pc;
    return is_right;
}

static void model_block(block *done, const block *next)
{
    static replay replayed;
    if (done->prefetches)
        replayed = replay_begin(registers_before, registers);
    for (size_t i = 0; i < done->count; i++) {
        const instruction *in = &done->instructions[i];
        step *at = &done->steps[i];
        const uint64_t address =
            in->kind == PREFETCH ? replay_address(&replayed, in) : at->end_address - in->bytes;
        if (done->prefetches) /* A guest's address is the same in qemu-user's own memory. */
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            replay_step(&replayed, in, (const void *)address, at->is_final);
        if (phase == COUNTING) {
            const int64_t before = scoreboard.now;
            pipeline_run(&scoreboard, in, address);
            at->cycles += scoreboard.now - before;
        } else if (in->bytes) {
            (void)caches_access(&memory, address, in->bytes, 0);
        }
    }
    const bool branches = done->instructions[done->count - 1].kind == BRANCH;
    if (branches && !is_predicted(done, next) && phase == COUNTING)
        pipeline_flush(&scoreboard);
    done->runs += phase == COUNTING;
}

static void on_block(unsigned cpu, void *data)
{
    if (cpu)
        return;
    /* Translated code keeps the guest's state in the frame pointer, current between blocks. */
    registers = (const uint64_t *)(*(char **)__builtin_frame_address(0) + REGISTERS_OFFSET);
    if (running)
        model_block(running, data);
    running = data;
    if (running->prefetches)
        memcpy(registers_before, registers, sizeof registers_before);
}

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *data)
{
    (void)cpu;
    ((step *)data)->end_address = address + (1U << qemu_plugin_mem_size_shift(info));
}

static void mark_final_results(block *made)
{
    bool is_written_later[REGISTER_COUNT] = { false };
    for (size_t i = made->count; i--;) {
        const instruction *in = &made->instructions[i];
        made->steps[i].is_final = !is_written_later[in->writes[0]];
        for (int j = 0; j < in->write_count; j++)
            is_written_later[in->writes[j]] = true;
        is_written_later[in->base] |= in->updates_base;
    }
}

static void on_translation(uint64_t id, void *tb)
{
    (void)id;
    const size_t count = qemu_plugin_tb_n_insns(tb);
    block *made = checked(calloc(1, sizeof *made + count * sizeof(step)), "calloc");
    *made = (block){ blocks, qemu_plugin_tb_vaddr(tb), .count = count,
                     .instructions = checked(calloc(count, sizeof(instruction)), "calloc") };
    blocks = made;
    for (size_t i = 0; i < count; i++) {
        void *insn = qemu_plugin_tb_get_insn(tb, i);
        step *at = &made->steps[i];
        instruction *in = &made->instructions[i];
        (void)LLVMDisasmInstruction(disassembler, qemu_plugin_insn_data(insn), 4, 0, at->text,
                                    sizeof at->text);
        *in = instruction_parse(at->text);
        made->prefetches |= in->kind == PREFETCH;
        if (in->bytes)
            qemu_plugin_register_vcpu_mem_cb(insn, on_access, 0, LOADS_AND_STORES, at);
    }
    mark_final_results(made);
    qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, 0, made);
}

static void write_results(void)
{
    static int files;
    char line[PATH_MAX + 128];
    (void)snprintf(line, sizeof line, "%s.%d", out_prefix, files++);
    FILE *out = checked(fopen(line, "w"), line),
         *maps = checked(fopen("/proc/self/maps", "r"), "maps");
    (void)fprintf(out, "misses %ld %ld\n", memory.misses[0], memory.misses[1]);
    for (const block *each = blocks; each; each = each->next) {
        if (!each->runs)
            continue;
        (void)fprintf(out, "block %lu %ld %g\n", each->pc, each->runs,
                      pipeline_loop_cycles(memory.core, true, each->instructions, each->count));
        for (size_t i = 0; i < each->count; i++)
            (void)fprintf(out, "step %ld %s\n", each->steps[i].cycles, each->steps[i].text);
    }
    while (fgets(line, sizeof line, maps))
        (void)fprintf(out, "map %s", line);
    (void)fclose(maps);
    (void)fclose(out);
}

/* Keeps the lines, as if they had all arrived long ago. */
static void start_counting(void)
{
    for (int level = 0; level < MAX_CACHE_LEVELS; level++)
        for (size_t i = 0; i < MAX_CACHE_LINES; i++)
            memory.lines[level][i].arrival = 0;
    memset(memory.free_at, 0, sizeof memory.free_at);
    memset(memory.misses, 0, sizeof memory.misses);
    scoreboard = (pipeline){ .core = memory.core, .caches = &memory };
}

static void listen(uint64_t id);

static void on_syscall(uint64_t id, unsigned cpu, int64_t number)
{
    if (cpu || number != GETPPID)
        return;
    if (phase == WARMING) {
        if (registers[SYSCALL_REGISTER] != GETPPID)
            (void)checked(NULL, "finding the guest's registers in this qemu");
        start_counting();
        phase = COUNTING;
        return;
    }
    if (phase == COUNTING)
        write_results();
    phase = phase == IDLE ? WARMING : IDLE;
    qemu_plugin_reset(id, listen);
}

/* All code is translated anew by now, and runs at full speed between the traced runs. */
static void listen(uint64_t id)
{
    for (block *next; blocks; blocks = next) {
        next = blocks->next;
        free(blocks->instructions);
        free(blocks);
    }
    running = NULL;
    qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
    if (phase != IDLE)
        qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    for (int i = 0; i < argc; i++) {
        if (strncmp(argv[i], "core=", 5) == 0)
            memory.core = core_named(argv[i] + 5);
        if (strncmp(argv[i], "out=", 4) == 0)
            out_prefix = strdup(argv[i] + 4);
    }
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    disassembler = LLVMCreateDisasmCPUFeatures("aarch64", "", "+all", NULL, 0, NULL, NULL);
    listen(id);
    return !memory.core || !out_prefix || !disassembler;
}
