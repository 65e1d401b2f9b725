# Builds as part of aorta, or alone: cmake -S plugins/collectors/cupti -B out -DCMAKE_PREFIX_PATH=<aorta's prefix>
cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(aorta-cupti VERSION 1.2.0 LANGUAGES CXX)
  find_package(Aorta 1 REQUIRED)
  set(CMAKE_CXX_STANDARD 20)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()

# The plugin reads recordings anywhere. Only the library that records them needs CUDA's headers.
aorta_add_plugin(cupti plugin.cpp recording.cpp)
target_compile_definitions(aorta-cupti PRIVATE AORTA_VERSION="${PROJECT_VERSION}")
target_link_libraries(aorta-cupti PRIVATE ${CMAKE_DL_LIBS})

set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
find_path(AORTA_CUPTI_INCLUDE cupti.h HINTS ${cuda_roots} PATH_SUFFIXES include extras/CUPTI/include)
find_path(AORTA_CUDA_INCLUDE cuda.h HINTS ${cuda_roots} PATH_SUFFIXES include)
if(AORTA_CUPTI_INCLUDE AND AORTA_CUDA_INCLUDE)
  file(STRINGS ${AORTA_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION +[0-9]+")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()
if(NOT cuda_version GREATER_EQUAL 12000)
  message(STATUS "No CUPTI headers of CUDA 12 or later: the collector cupti will only read recordings")
  return()
endif()

find_package(Threads REQUIRED)
add_library(aorta-cupti-inject MODULE
  inject/buffers.cpp inject/inject.cpp inject/library.cpp inject/translator.cpp inject/writer.cpp)
target_include_directories(aorta-cupti-inject SYSTEM PRIVATE ${AORTA_CUPTI_INCLUDE} ${AORTA_CUDA_INCLUDE})
target_link_libraries(aorta-cupti-inject PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# It runs inside other people's processes, whose C++ library may be older than ours, and is never sanitized.
target_compile_options(aorta-cupti-inject PRIVATE -fno-sanitize=all)
target_link_options(aorta-cupti-inject PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
  LINKER:--gc-sections LINKER:-z,nodelete "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map")
install(TARGETS aorta-cupti-inject LIBRARY DESTINATION lib/aorta/plugins)
