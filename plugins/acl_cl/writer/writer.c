#include "acl_cl/writer/writer.h"

#include "acl_cl/writer/pacing.h"

#include <stdlib.h>

typedef struct kw_memo {
    struct kw_memo *older;
    const char *key, *name;
    int depth;
} kw_memo;

typedef struct kw_open_loop {
    struct kw_open_loop *outer;
    double trips; /* Times those of the loops around it. */
    int depth;
    /* For kw_repeat. */
    const char *counter;
    size_t count, body_start;
} kw_open_loop;

const char *kw_format_list(kw_writer *kw, const char *format, va_list arguments)
{
    char first_try[160];
    va_list again;
    va_copy(again, arguments);
    const size_t bytes = (size_t)vsnprintf(first_try, sizeof first_try, format, arguments) + 1;
    char *text = arena_alloc(&kw->scratch, bytes, 1);
    if (!text)
        kw->status = PLAIT_NO_MEMORY;
    else if (bytes <= sizeof first_try)
        memcpy(text, first_try, bytes);
    else
        (void)vsnprintf(text, bytes, format, again);
    va_end(again);
    return text ? text : "";
}

const char *kw_format(kw_writer *kw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = kw_format_list(kw, format, arguments);
    va_end(arguments);
    return text;
}

const char *kw_new_name(kw_writer *kw, const char *stem)
{
    return kw_format(kw, "%s%d", stem, kw->name_count++);
}

static void append(kw_writer *kw, kw_buffer *buffer, size_t indent, const char *text,
                   const char *ending)
{
    const size_t needed = buffer->length + indent + strlen(text) + strlen(ending) + 1;
    if (needed > buffer->room) {
        char *grown = realloc(buffer->text, 2 * needed);
        if (!grown) {
            kw->status = PLAIT_NO_MEMORY;
            return;
        }
        buffer->text = grown;
        buffer->room = 2 * needed;
    }
    (void)snprintf(buffer->text + buffer->length, buffer->room - buffer->length, "%*s%s%s",
                   (int)indent, "", text, ending);
    buffer->length = needed - 1;
}

static void append_line(kw_writer *kw, kw_buffer *buffer, int depth, const char *line)
{
    append(kw, buffer, 4 * (size_t)(depth + 1), line, "\n");
}

static double trips_here(const kw_writer *kw)
{
    return kw->loop ? kw->loop->trips : 1;
}

void kw_line(kw_writer *kw, const char *format, ...)
{
    kw->work += trips_here(kw);
    va_list arguments;
    va_start(arguments, format);
    append_line(kw, &kw->body, kw->depth, kw_format_list(kw, format, arguments));
    va_end(arguments);
}

void kw_declare(kw_writer *kw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_line(kw, &kw->declarations, 0, kw_format_list(kw, format, arguments));
    va_end(arguments);
}

void kw_open(kw_writer *kw, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *head = kw_format_list(kw, format, arguments);
    va_end(arguments);
    kw_line(kw, "%s%s{", head, *head ? " " : "");
    kw->depth++;
}

static void enter_loop(kw_writer *kw, size_t trips, const char *counter)
{
    const kw_open_loop loop = { kw->loop,  trips_here(kw) * (double)trips,
                                kw->depth, counter,
                                trips,     kw->body.length };
    kw_open_loop *copy = arena_copy(&kw->scratch, &loop, 1, sizeof loop);
    if (copy)
        kw->loop = copy;
    else
        kw->status = PLAIT_NO_MEMORY;
}

void kw_loop(kw_writer *kw, size_t trips, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kw_open(kw, "%s", kw_format_list(kw, format, arguments));
    va_end(arguments);
    enter_loop(kw, trips, NULL);
}

void kw_repeat(kw_writer *kw, size_t count, const char *counter)
{
    kw_open(kw, "%s", "");
    kw_line(kw, "const int %s = 0;", counter);
    enter_loop(kw, count, counter);
}

static void write_repeats(kw_writer *kw, const kw_open_loop *loop)
{
    if (kw->status != PLAIT_OK)
        return;
    const char *body = kw_format(kw, "%s", kw->body.text + loop->body_start);
    for (size_t i = 1; i < loop->count; i++) {
        append_line(kw, &kw->body, loop->depth - 1, "} {");
        append_line(kw, &kw->body, loop->depth,
                    kw_format(kw, "const int %s = %zu;", loop->counter, i));
        append(kw, &kw->body, 0, body, "");
    }
}

void kw_end(kw_writer *kw)
{
    kw->depth--;
    if (kw->loop && kw->loop->depth > kw->depth) {
        if (kw->loop->counter)
            write_repeats(kw, kw->loop);
        kw->loop = kw->loop->outer;
    }
    while (kw->memo && kw->memo->depth > kw->depth)
        kw->memo = kw->memo->older;
    kw_line(kw, "}");
}

void kw_remember(kw_writer *kw, const char *key, const char *name)
{
    const kw_memo entry = { kw->memo, key, name, kw->depth };
    kw_memo *copy = arena_copy(&kw->scratch, &entry, 1, sizeof entry);
    if (copy)
        kw->memo = copy;
    else
        kw->status = PLAIT_NO_MEMORY;
}

const char *kw_recall(const kw_writer *kw, const char *key)
{
    for (const kw_memo *entry = kw->memo; entry; entry = entry->older)
        if (!strcmp(entry->key, key))
            return entry->name;
    return NULL;
}

void kw_cover(kw_writer *kw, int32_t position)
{
    size_t at = 0;
    while (at < kw->node_count && kw->nodes[at] < position)
        at++;
    if (at < kw->node_count && kw->nodes[at] == position)
        return;
    if (kw->node_count == KW_MAX_NODES) {
        kw->status = PLAIT_UNSUPPORTED;
        return;
    }
    memmove(&kw->nodes[at + 1], &kw->nodes[at], (kw->node_count++ - at) * sizeof *kw->nodes);
    kw->nodes[at] = position;
}

static const char *parameter_type(kw_writer *kw, const kw_argument *argument)
{
    if (argument->image.quads)
        return "read_only image1d_buffer_t";
    return kw_format(kw, "global %s%s *restrict", argument->written ? "" : "const ",
                     argument->element);
}

static const char *parameter_list(kw_writer *kw)
{
    const char *list = "";
    for (size_t i = 0; i < kw->argument_count; i++)
        list = kw_format(kw, "%s%s\n    %s p%zu", list, i ? "," : "",
                         parameter_type(kw, &kw->arguments[i]), i);
    return list;
}

static kw_kernel assemble(kw_writer *kw)
{
    const kw_pacing pacing = kw_pacing_of(kw);
    return (kw_kernel){
        .text = arena_format(kw->lasting, "(%s)\n{\n%s%s%s}\n", parameter_list(kw),
                             kw_place_in_launches(kw, pacing),
                             kw->declarations.length ? kw->declarations.text : "",
                             kw->body.length ? kw->body.text : ""),
        .group_count = kw->group_count,
        .group_size = kw->group_size,
        .pacing = pacing,
        .scratch_bytes = kw->scratch_bytes,
        .arguments =
            arena_copy(kw->lasting, kw->arguments, kw->argument_count, sizeof(kw_argument)),
        .argument_count = kw->argument_count,
        .nodes = arena_copy(kw->lasting, kw->nodes, kw->node_count, sizeof(int32_t)),
        .node_count = kw->node_count,
    };
}

plait_status kw_finish(kw_writer *kw, kw_kernel *kernel, plait_error *err)
{
    *kernel = assemble(kw);
    free(kw->declarations.text);
    free(kw->body.text);
    arena_release(&kw->scratch);
    if (kw->status == PLAIT_UNSUPPORTED)
        return plait_fail(err, PLAIT_UNSUPPORTED, "a kernel would have too many operands");
    if (kw->status != PLAIT_OK || !kernel->text || !kernel->arguments || !kernel->nodes)
        return out_of_memory(err);
    return kw_check_pacing(&kw->context->limits, kernel->pacing, err);
}
