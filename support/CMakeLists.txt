# General-purpose code that knows nothing of sweeps, plugins or GPUs. The program and the built-in plugins each link it.
add_library(aorta_support STATIC
  averages.cpp csv_line.cpp display.cpp error.cpp files.cpp format.cpp json.cpp
  input_file.cpp json_writer.cpp parallel.cpp process.cpp python.cpp table.cpp text.cpp value.cpp variables.cpp)
target_include_directories(aorta_support PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(aorta_support SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(aorta_support PRIVATE Aorta::rapidjson Aorta::z Aorta::zstd)
set_source_files_properties(format.cpp input_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
aorta_precompile_standard_headers(aorta_support)

# The rest, which only the program links: it needs further libraries, or acts on the whole process.
add_library(aorta_program_support STATIC
  console.cpp digest.cpp expression.cpp file_version.cpp free_memory.cpp
  helper_process.cpp install.cpp interrupt.cpp process_tree.cpp regex.cpp)
target_link_libraries(aorta_program_support PUBLIC aorta_support PRIVATE Aorta::pcre2-8 Aorta::md)
target_compile_definitions(aorta_program_support PRIVATE AORTA_VERSION="${PROJECT_VERSION}")
aorta_precompile_standard_headers(aorta_program_support)
