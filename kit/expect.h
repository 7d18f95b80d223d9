/* What a node's results should be, and within what tolerance.
 *
 * The reference runs each node alone, so no rewriting of the graph can reach the expected values.
 * Tolerances follow errors through the graph by experiment: beside each value is a copy that has
 * been disturbed at every node by the most that the node may err, and the two drift apart as far as
 * the graph amplifies errors. */
#ifndef KIT_EXPECT_H
#define KIT_EXPECT_H

#include "kit/graph.h"

/* Sets the shape, value and tolerance of each result. */
void kit_expect(kit_graph *graph, const kit_node *node);

#endif
