set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/aorta/plugins)

file(GLOB_RECURSE shared_sources CONFIGURE_DEPENDS shared/*.cpp)
add_library(aorta_plugin_shared STATIC ${shared_sources})
target_link_libraries(aorta_plugin_shared
  PUBLIC aorta_results Aorta::sdk Aorta::sqlite3
  PRIVATE Aorta::rapidjson Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(aorta_plugin_shared PUBLIC AORTA_VERSION="${PROJECT_VERSION}")
aorta_precompile_standard_headers(aorta_plugin_shared)
# In one object they would pull SQLite into every plugin.
set_source_files_properties(shared/database.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(add_built_in_plugin folder)
  get_filename_component(name ${folder} NAME)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  aorta_add_plugin(${name} ${ARGN})
  target_link_libraries(aorta-${name} PRIVATE aorta_plugin_shared)
endfunction()

add_built_in_plugin(collectors/timing timing.cpp)
add_built_in_plugin(collectors/telemetry plugin.cpp nvml.cpp amdgpu.cpp gpu_metrics.cpp masks.cpp energy.cpp tenants.cpp
  watch.cpp findings.cpp)
add_built_in_plugin(collectors/rocprofv3 plugin.cpp launch.cpp features.cpp flags.cpp passes.cpp packing.cpp lost_counters.cpp json.cpp
  database.cpp catalog.cpp extra_counters.cpp aborts.cpp signals.cpp)
add_library(aorta-rocprofv3-guard MODULE collectors/rocprofv3/signal_guard.cpp)
target_link_libraries(aorta-rocprofv3-guard PRIVATE ${CMAKE_DL_LIBS})
# So that it does not bring a C++ library into the command.
target_compile_options(aorta-rocprofv3-guard PRIVATE -fno-exceptions)
target_link_options(aorta-rocprofv3-guard PRIVATE LINKER:--as-needed)
aorta_never_sanitize(aorta-rocprofv3-guard)
install(TARGETS aorta-rocprofv3-guard LIBRARY DESTINATION lib/aorta/plugins)
add_built_in_plugin(collectors/rocprofv2 plugin.cpp chrome_trace.cpp)
add_built_in_plugin(collectors/rocprof-compute plugin.cpp sysinfo.cpp workload.cpp launches.cpp)
add_built_in_plugin(collectors/proton plugin.cpp launch.cpp)
aorta_place_files(share/aorta/proton collectors/proton/aorta_proton.py)
add_built_in_plugin(collectors/ncu plugin.cpp launch.cpp counters.cpp recording.cpp)
add_built_in_plugin(collectors/torch plugin.cpp traces.cpp records.cpp)
add_built_in_plugin(collectors/jax plugin.cpp records.cpp xplane.cpp json.cpp)
target_include_directories(aorta-jax SYSTEM PRIVATE ${AORTA_PROTOZERO_INCLUDE})
add_built_in_plugin(collectors/nsys plugin.cpp tool.cpp database.cpp stats.cpp)
add_subdirectory(collectors/cupti)

# Static, so that the profiler's LD_PRELOAD does not take it for the workload.
add_executable(aorta-exec exec/before_signal.cpp exec/child.cpp exec/main.cpp ../support/process_tree.cpp)
target_include_directories(aorta-exec PRIVATE ${PROJECT_SOURCE_DIR})
target_link_options(aorta-exec PRIVATE -static)
aorta_never_sanitize(aorta-exec)
aorta_place_program(aorta-exec lib/aorta/plugins)

add_built_in_plugin(reporters/markdown plugin.cpp matrix.cpp perf.cpp profile.cpp spread.cpp verdicts.cpp)
add_built_in_plugin(reporters/html html.cpp page_data.cpp)
foreach(name json csv sqlite junit perfetto)
  add_built_in_plugin(reporters/${name} ${name}.cpp)
endforeach()

# The page's markup, style and script are files of their own, compiled in as one string.
set(page_parts page.html style.css dom.js charts.js trials.js bisection.js cells.js answer.js findings.js curves.js axes.js search.js
  pareto.js sampled.js kernels.js roofline.js memory.js profile.js spread.js timeline.js logs.js history.js report.js)
list(TRANSFORM page_parts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/reporters/html/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_parts})
set(script "")
foreach(part IN LISTS page_parts)
  file(READ ${part} text)
  if(part MATCHES "[.]js$")
    string(APPEND script "${text}")
  elseif(part MATCHES "[.]css$")
    set(style "${text}")
  else()
    set(page "${text}")
  endif()
endforeach()
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT html/page.inc CONTENT "R\"aorta(@page@)aorta\"" @ONLY)
target_include_directories(aorta-html PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/html)
