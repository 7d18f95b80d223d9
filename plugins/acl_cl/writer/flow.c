#include "acl_cl/writer/flow.h"

#include "acl_cl/writer/memory.h"
#include "acl_cl/writer/tile.h"

enum {
    SMALL_GROUP = 32,
    USUAL_GROUP = 256,
    ITEMS_TO_FILL_A_UNIT = 512,
    /* The most local memory that a team's member needs: four reductions of a long. */
    TEAM_BYTES_PER_MEMBER = 32,
};

/* A power of two, small enough to spread `items` over all the compute units. */
static size_t group_size_for(const kw_limits *limits, size_t items)
{
    size_t size = USUAL_GROUP;
    while (size > limits->group_size || (size > SMALL_GROUP && items < size * limits->units))
        size /= 2;
    return size;
}

kw_group kw_groups(kw_writer *kw, size_t count, size_t size)
{
    kw->group_count = count;
    kw->group_size = size;
    kw->uses_group_id = true;
    return (kw_group){ kw_variable("group_id", count), kw_computed(kw, size, "get_local_id(0)"),
                       size };
}

kw_index kw_items(kw_writer *kw, size_t count)
{
    kw->group_size = group_size_for(&kw->context->limits, count);
    kw->group_count = divide_up(count, kw->group_size);
    kw_line(kw, "const int item = get_global_id(0);");
    if (count % kw->group_size)
        kw_line(kw, "if (item >= %zu) return;", count);
    return kw_variable("item", count);
}

void kw_barrier(kw_writer *kw)
{
    kw_line(kw, "barrier(CLK_LOCAL_MEM_FENCE);");
}

void kw_global_barrier(kw_writer *kw)
{
    kw_line(kw, "barrier(CLK_GLOBAL_MEM_FENCE);");
}

void kw_if(kw_writer *kw, const char *condition)
{
    kw_open(kw, "%s", condition ? kw_format(kw, "if (%s)", condition) : "");
}

/* Mesa ignores the pragma. It leaves a large loop rolled, which puts the arrays that it indexes in
 * private memory. It unrolls a short one, unless the count is hidden behind a size that is 1. */
static void open_plain_loop(kw_writer *kw, const char *name, size_t count, size_t unroll)
{
    if (unroll >= count) {
        kw_repeat(kw, count, name);
        return;
    }
    kw_line(kw, "#pragma unroll %zu", unroll);
    kw_loop(kw, count, "for (int %s = 0; %s < %zu * (int)get_num_groups(1); %s++)", name, name,
            count, name);
}

static void open_loop(kw_writer *kw, const char *name, size_t count, size_t unroll)
{
    if (unroll >= count)
        kw_line(kw, "#pragma unroll");
    else
        kw_line(kw, "#pragma unroll %zu", unroll);
    kw_loop(kw, count, "for (int %s = 0; %s < %zu; %s++)", name, name, count, name);
}

kw_index kw_for(kw_writer *kw, size_t count, size_t unroll)
{
    if (count == 1) {
        kw_if(kw, NULL);
        return kw_fixed(0);
    }
    const char *name = kw_new_name(kw, "i");
    (count && kw->context->features.plain_compiler ? open_plain_loop : open_loop)(kw, name, count,
                                                                                  unroll);
    kw_index counter = kw_variable(name, count);
    counter.terms[0].is_unrolled = unroll >= count;
    return counter;
}

kw_index kw_for_steps(kw_writer *kw, size_t count)
{
    kw->steps = count;
    kw_line(kw, "#pragma unroll 1");
    kw_loop(kw, count, "for (int time = first_step; time < end_step; time++)");
    return kw_variable("time", count);
}

size_t kw_even_unroll(size_t count, size_t most)
{
    while (count % most)
        most--;
    return most;
}

kw_index kw_unrolled(kw_writer *kw, size_t count)
{
    return kw_for(kw, count, count);
}

kw_index kw_for_share(kw_writer *kw, size_t count, kw_index member, size_t size, size_t unroll)
{
    const char *name = kw_new_name(kw, "i");
    kw_line(kw, "#pragma unroll %zu", MIN(unroll, divide_up(count, size)));
    kw_loop(kw, divide_up(count, size), "for (int %s = %s; %s < %zu; %s += %zu)", name,
            kw_text(kw, member), name, count, name, size);
    return kw_variable(name, count);
}

kw_guarded kw_for_part(kw_writer *kw, size_t count, kw_index member, size_t size, size_t unroll)
{
    const size_t rounds = divide_up(count, size);
    const kw_index round =
        kw_for(kw, rounds, rounds > unroll * unroll ? kw_even_unroll(rounds, unroll) : unroll);
    kw_guarded own = { 0 };
    own.index = kw_require(kw, &own.exists, kw_join(kw, round, size, member), count);
    return own;
}

static bool teams_fit(const kw_limits *limits, size_t members)
{
    return !limits->reduction_bytes || members * TEAM_BYTES_PER_MEMBER <= limits->reduction_bytes;
}

size_t kw_team_size(const kw_limits *limits, size_t rows, size_t length, bool rows_adjacent)
{
    const size_t most =
        MIN(MIN((size_t)USUAL_GROUP, limits->group_size), length / limits->least_share);
    const size_t filling = limits->units * ITEMS_TO_FILL_A_UNIT / rows;
    const size_t wanted = MAX(filling, rows_adjacent ? 1 : (size_t)SMALL_GROUP);
    size_t size = 1;
    while (size * 2 <= MIN(most, wanted) && teams_fit(limits, size * 2))
        size *= 2;
    return size;
}

kw_team kw_teams(kw_writer *kw, size_t rows, size_t length, bool rows_adjacent)
{
    const kw_limits *limits = &kw->context->limits;
    kw_team team = { .length = length, .size = kw_team_size(limits, rows, length, rows_adjacent) };
    if (team.size == 1) {
        team.row = kw_items(kw, rows);
        return team;
    }
    size_t group_size = MAX(group_size_for(limits, rows * team.size), team.size);
    while (!teams_fit(limits, group_size))
        group_size /= 2;
    const size_t teams = group_size / team.size;
    const kw_group group = kw_groups(kw, divide_up(rows, teams), group_size);
    kw_index slow = group.member;
    const kw_index fast = kw_split(kw, &slow, rows_adjacent ? teams : team.size);
    const kw_index own_team = rows_adjacent ? fast : slow;
    team.member = rows_adjacent ? slow : fast;
    team.first_slot = kw_scale(own_team, rows_adjacent ? 1 : (int64_t)team.size);
    team.slot_stride = rows_adjacent ? teams : 1;
    const kw_index row = kw_join(kw, group.id, teams, own_team);
    (void)kw_require(kw, &team.active, row, rows);
    team.row = kw_clamp_index(kw, row, rows);
    return team;
}

size_t kw_team_share(const kw_team *team)
{
    return divide_up(team->length, team->size);
}

/* A long share has more loads in flight, which hides the arithmetic of compensating a sum. */
kw_index kw_team_for(kw_writer *kw, const kw_team *team)
{
    enum { UNROLL = 4, LONG_UNROLL = 16 };
    size_t unroll = UNROLL;
    if (kw_team_share(team) > KW_PLAIN_TERMS)
        unroll = team->size > 1 ? LONG_UNROLL : kw_even_unroll(team->length, LONG_UNROLL);
    return kw_for_share(kw, team->length, team->member, team->size, unroll);
}

/* With no local memory at all, members meet in global memory. */
static kw_tile group_memory(kw_writer *kw, kw_type type)
{
    if (kw->context->limits.reduction_bytes)
        return kw_local_memory(kw, type, 1, kw->group_size);
    const size_t item_bytes = type == KW_LONG ? sizeof(int64_t) : sizeof(int32_t);
    const char *all = kw_scratch(kw, kw->group_count * kw->group_size * item_bytes);
    const char *pointer = kw_format(kw, "global volatile %s *", kw_type_name(type, 1));
    const kw_tile memory = { type, 1, 1, kw->group_size, kw_new_name(kw, "shared") };
    kw_declare(kw, "%s%s = (%s)%s + group_id * %zu;", pointer, memory.name, pointer, all,
               kw->group_size);
    return memory;
}

static void team_barrier(kw_writer *kw)
{
    (kw->context->limits.reduction_bytes ? kw_barrier : kw_global_barrier)(kw);
}

/* The members' values, each in a row of its own and the column `first_slot`. */
static kw_tile share_in_team(kw_writer *kw, const kw_team *team, kw_value own)
{
    const kw_tile slots =
        kw_view(group_memory(kw, own.type), kw_fixed(0), team->size, team->slot_stride);
    kw_assign(kw, kw_item(kw, slots, team->member, team->first_slot), own);
    team_barrier(kw);
    return slots;
}

kw_value kw_team_reduce(kw_writer *kw, const kw_team *team, kw_value own, const char *formula)
{
    if (team->size == 1)
        return own;
    const kw_tile slots = share_in_team(kw, team, own);
    const kw_value mine = kw_item(kw, slots, team->member, team->first_slot);
    kw_open(kw, "for (int gap = %zu; gap > 0; gap /= 2)", team->size / 2);
    kw_open(kw, "if (%s < gap)", kw_text(kw, team->member));
    const kw_index partner = kw_add(kw, team->member, kw_variable("gap", team->size));
    const kw_value other = kw_item(kw, slots, partner, team->first_slot);
    kw_assign(kw, mine, KW_APPLY(kw, own.type, formula, mine, other));
    kw_end(kw);
    team_barrier(kw);
    kw_end(kw);
    return KW_APPLY(kw, own.type, "$0", kw_item(kw, slots, kw_fixed(0), team->first_slot));
}

void kw_team_scan(kw_writer *kw, const kw_team *team, kw_value own, const kw_accumulator *into)
{
    const kw_tile slots = share_in_team(kw, team, own);
    kw_loop(kw, team->size, "for (int earlier = 0; earlier < %s; earlier++)",
            kw_text(kw, team->member));
    kw_accumulate(kw, into,
                  kw_item(kw, slots, kw_variable("earlier", team->size), team->first_slot));
    kw_end(kw);
}

void kw_team_leader(kw_writer *kw, const kw_team *team)
{
    const char *first = team->size > 1 ? kw_format(kw, "%s == 0", kw_text(kw, team->member)) : NULL;
    kw_if(kw, kw_and(kw, team->active, first));
}
