# Defines Flexor::static and Flexor::shared, from FLEXOR_LIBRARY_DIR and FLEXOR_INCLUDE_DIR.

set(flexor_static "${FLEXOR_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}flexor_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(flexor_shared "${FLEXOR_LIBRARY_DIR}/${CMAKE_SHARED_LIBRARY_PREFIX}flexor_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
if(NOT EXISTS "${flexor_static}")
  message(FATAL_ERROR "There is no ${flexor_static}. Build flexor-c with cargo, and set FLEXOR_LIBRARY_DIR.")
endif()

# What Rust's standard library needs. `cargo rustc -p flexor-c -- --print native-static-libs` lists it.
if(WIN32)
  set(flexor_system ntdll userenv ws2_32 dbghelp)
else()
  find_package(Threads REQUIRED)
  set(flexor_system Threads::Threads ${CMAKE_DL_LIBS} m)
endif()

add_library(Flexor::static STATIC IMPORTED)
set_target_properties(Flexor::static PROPERTIES
  IMPORTED_LOCATION "${flexor_static}"
  INTERFACE_INCLUDE_DIRECTORIES "${FLEXOR_INCLUDE_DIR}"
  INTERFACE_LINK_LIBRARIES "${flexor_system}")

add_library(Flexor::shared SHARED IMPORTED)
set_target_properties(Flexor::shared PROPERTIES
  IMPORTED_LOCATION "${flexor_shared}"
  IMPORTED_IMPLIB "${flexor_shared}.lib"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${FLEXOR_INCLUDE_DIR}")
