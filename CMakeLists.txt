cmake_minimum_required(VERSION 3.22)
project(aorta VERSION 1.2.0 LANGUAGES C CXX)

option(AORTA_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(AORTA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/BuildSettings.cmake)
include(cmake/Dependencies.cmake)
if(AORTA_TOOLCHAIN)
  include(packaging/Portable.cmake)
endif()

add_subdirectory(sdk)
add_subdirectory(support)
add_subdirectory(schemas)
add_subdirectory(core)
add_subdirectory(plugins)
add_subdirectory(payloads)
if(AORTA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Package.cmake)
