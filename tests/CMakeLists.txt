find_package(Catch2 REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.cpp)
add_executable(aorta-unit-tests ${unit_sources} ../plugins/collectors/telemetry/energy.cpp)
target_link_libraries(aorta-unit-tests PRIVATE aorta_core aorta_plugin_shared)
# Catch2 is slow to compile, so all the tests share one copy of it, unoptimised.
set_target_properties(aorta-unit-tests PROPERTIES UNITY_BUILD ON)
target_compile_options(aorta-unit-tests PRIVATE -O0)
# The linker keeps the first copy of a template, and the simulations need the optimised one.
target_link_options(aorta-unit-tests PRIVATE
  LINKER:--whole-archive $<TARGET_FILE:aorta_support> $<TARGET_FILE:aorta_core> LINKER:--no-whole-archive)
if(Catch2_VERSION VERSION_LESS 3)
  target_sources(aorta-unit-tests PRIVATE unit/main.cpp)
  set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-sanitize=all)
  target_link_libraries(aorta-unit-tests PRIVATE Catch2::Catch2)
else()
  target_link_libraries(aorta-unit-tests PRIVATE Catch2::Catch2WithMain)
endif()
add_test(NAME unit COMMAND aorta-unit-tests)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-plugins)
aorta_add_plugin(unruly NO_INSTALL plugins/unruly.cpp)
aorta_never_sanitize(aorta-unruly)
