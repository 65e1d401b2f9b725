if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "How many sources a unity build compiles as one; 0 is all")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns falsely about std::string and std::optional once it has inlined them (GCC bugs 105329, 80635).
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds -Wno-maybe-uninitialized)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It says this of any function that takes a temporary and returns a reference to something else.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

if(AORTA_SANITIZE)
  # Undefined behaviour traps, and AddressSanitizer shows where. Its own messages would need a million relocations in
  # every process that starts.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize=vptr -fsanitize-undefined-trap-on-error)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address)
endif()

# For programs whose own memory use is measured, or that run inside other people's processes.
function(aorta_never_sanitize target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

# The standard headers are most of each small file's compile time.
function(aorta_precompile_standard_headers target)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <atomic> <cmath> <functional> <map> <memory> <mutex> <optional> <set> <span> <string>
      <unordered_map> <variant> <vector>)
  endif()
endfunction()

# The build tree has the installed layout, so that build/bin/aorta finds its plugins and the SDK works from there.
function(aorta_place_program target folder)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} RUNTIME DESTINATION ${folder})
endfunction()

function(aorta_place_files folder)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${name} COPYONLY)
    install(FILES ${file} DESTINATION ${folder})
  endforeach()
endfunction()
