/* As `sums` in model/bucket_weights.py. */

#pragma once

#include "common.h"

typedef struct {
    float weight, squared_scale;
} Pair;

/* The table is larger than the cache, so its pairs are asked for early. Most are found there at
 * once, so it takes this many to cover the wait for one that is not. */
#define LOOK_AHEAD 256

ALSO_FOR_AVX2
static const char *sums(Py_buffer *given, Index unused) {
    (void)unused;
    const Pair *table = given[0].buf;
    const uint32_t *keys = given[1].buf;
    const Index *starts = given[2].buf;
    double *out = given[3].buf;
    Index count = ITEMS(given[1], uint32_t), groups = ITEMS(given[2], Index) - 1;
    if (!rise_to(starts, groups + 1, count, 0) || ITEMS(given[3], double) != 3 * groups ||
        !are_below(keys, count, ITEMS(given[0], Pair)))
        return MISFIT;

    for (Index group = 0; group < groups; group++) {
        double weights = 0, squared_scales = 0;
        Index unseen = 0;
        for (Index at = starts[group]; at < starts[group + 1]; at++) {
            if (at + LOOK_AHEAD < count)
                PREFETCH(&table[keys[at + LOOK_AHEAD]]);
            Pair pair = table[keys[at]];
            weights += pair.weight;
            squared_scales += pair.squared_scale;
            unseen += pair.weight == 0;
        }
        out[group] = weights;
        out[groups + group] = squared_scales;
        out[2 * groups + group] = (double)unseen;
    }
    return NULL;
}
