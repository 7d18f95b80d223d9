# Builds the examples against an installed plait:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(plait_examples C)

find_package(plait 0.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

foreach(name minimal classify stream graph serve generate)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE plait::plait)
endforeach()
target_link_libraries(classify PRIVATE PkgConfig::stb)
target_link_libraries(generate PRIVATE plait::generate)
target_link_libraries(serve PRIVATE Threads::Threads)

add_executable(camera camera.c)
target_link_libraries(camera PRIVATE plait::media)

add_executable(static static.c)
target_link_libraries(static PRIVATE plait::static)

add_library(example MODULE plugin/example.c)
set_target_properties(example PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_link_libraries(example PRIVATE plait::headers)
