#include "kit/generators/generators.h"

static const kit_family *const families[] = {
    &kit_convolutions, &kit_elementwise, &kit_reductions, &kit_movements,
    &kit_lookups,      &kit_recurrent,   &kit_specials,   &kit_blocks,
    &kit_transformers, &kit_compressed,  &kit_tangles,
};

size_t kit_generator_count(void)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        count += families[i]->count;
    return count;
}

const kit_generator *kit_generator_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(families); index -= families[i++]->count)
        if (index < families[i]->count)
            return &families[i]->generators[index];
    return NULL;
}

const char *kit_generator_name(const kit_generator *generator)
{
    return generator->name ? generator->name : plait_op_name(generator->op);
}

bool kit_generates(const kit_generator *generator, kit_type type)
{
    return generator->types >> type & 1U;
}
