/* Small float networks with seeded weights, and running them beside the reference. */
#ifndef ACL_CL_TEST_NETWORKS_H
#define ACL_CL_TEST_NETWORKS_H

#include "plugins/acl_cl/devices.h"
#include "support/graphs.h"
#include "support/suite.h"

#define ON_ACL_CL "backends=acl_cl strict=true "
#define ON_CPU_DEVICE ON_ACL_CL "acl_cl.device=cpu "

typedef void network(plait_graph *graph);

int32_t random_constant(plait_graph *graph, const plait_tensor *tensor);
/* With a bias, SAME padding and a ReLU6. `in` of 0 makes it depthwise. */
int32_t convolve(plait_graph *graph, int32_t x, int32_t in, int32_t out, int32_t taps,
                 int32_t stride);

/* Expands, filters and projects 2 images of 9 by 7 pixels, and adds the input. */
network inverted_residual;

plait_status try_network(network *build, const char *assignments, plait_session **session,
                         plait_error *err);
/* It frees the settings. */
plait_session *session_with_settings(network *build, plait_settings *settings);
plait_session *open_network(network *build, const char *assignments);
/* Runs on seeded inputs, and fails the test unless every output is near the reference's. */
void assert_matches_reference(network *build, plait_session *session, float tolerance);

/* The session's plan as JSON, which lasts as long as the test. */
const char *plan_of(plait_session *session);
int kernel_count(plait_session *session);

/* NULL, as from skip_suite, if no OpenCL device matches that setting. */
Suite *opencl_suite(const char *name, const char *device);

#endif
