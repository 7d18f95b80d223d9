/* Settings that make any OpenCL device run the kernels of another kind. */
#ifndef ACL_CL_TEST_DEVICES_H
#define ACL_CL_TEST_DEVICES_H

#define LARGE_GPU "acl_cl.local_memory_kb=32 acl_cl.compute_units=132 acl_cl.registers=224"
#define SMALL_GPU "acl_cl.local_memory_kb=2 acl_cl.compute_units=4 acl_cl.work_group_size=16"
#define NO_LOCAL_MEMORY "acl_cl.local_memory_kb=0"
#define MALI "acl_cl.family=mali acl_cl.compute_units=4 acl_cl.dot_products=on"
#define ADRENO "acl_cl.family=adreno acl_cl.compute_units=3 acl_cl.dot_products=on"

#endif
