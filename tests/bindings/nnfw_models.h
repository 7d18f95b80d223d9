/* Small models for the nnfw suites, and shorthand for the calls that they repeat. */
#ifndef NNFW_MODELS_H
#define NNFW_MODELS_H

#include "support/flat.h"
#include "support/suite.h"

#include <nnfw_experimental.h>
#include <nnfw_internal.h>

#define ASSERT_STATUS(call, status) ck_assert_int_eq(call, NNFW_STATUS_##status)
#define OK(call) ASSERT_STATUS(call, NO_ERROR)

/* y = -x, where both are float32 [-1, 2]. Its signature "twice" is y = x + x, on [3]. */
flat_file negation_model(void);
/* y = relu(x), where both are int8 [1, 1, 3, 2] in steps of 0.5. */
flat_file quantised_model(void);
/* y = the positions of x's true elements, so its shape depends on data. x is bool [3]. */
flat_file where_model(void);
/* y = Scale(Scale(x, [2, 3]), [2, 3]), a custom operator whose options are the byte 5. */
flat_file custom_model(void);

nnfw_session *loaded(flat_file file);
nnfw_session *prepared(flat_file file);
void set_buffers(nnfw_session *session, const void *x, size_t x_bytes, void *y, size_t y_bytes);
#define SET_BUFFERS(session, x, y) set_buffers(session, x, sizeof(x), y, sizeof(y))
/* It lasts until the next call. */
const char *last_message(nnfw_session *session);

#endif
