/* The release of LiteRT whose interface these headers give. */
#ifndef PLAIT_LITERT_VERSION_H
#define PLAIT_LITERT_VERSION_H

#define TFLITE_VERSION_STRING "2.17.1"
#define TFLITE_SCHEMA_VERSION (3)

#endif
