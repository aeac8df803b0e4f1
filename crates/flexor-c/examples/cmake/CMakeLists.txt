# cargo build --release -p flexor-c
# cmake -S crates/flexor-c/examples/cmake -B build -DFLEXOR_LIBRARY_DIR="$PWD/target/release"
# cmake --build build && build/step
cmake_minimum_required(VERSION 3.16)
project(flexor_example C)

set(FLEXOR_LIBRARY_DIR "" CACHE PATH "The folder that has the libraries")
set(FLEXOR_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../include" CACHE PATH "The folder that has flexor.h")
include(Flexor.cmake)

add_executable(step step.c)
target_link_libraries(step PRIVATE Flexor::static)

add_executable(hero hero.c)
target_link_libraries(hero PRIVATE Flexor::static)

# This one needs a library with the `documents` feature, which is the default.
add_executable(wave wave.c)
target_link_libraries(wave PRIVATE Flexor::shared)

set_target_properties(step hero wave PROPERTIES C_STANDARD 99)
