file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources cli/main.cpp trial/launcher/main.cpp trial/launcher/shutdown.cpp trial/launcher/supervisor.cpp)

add_library(aorta_core STATIC ${sources})
target_link_libraries(aorta_core
  PUBLIC aorta_program_support aorta_results Aorta::sdk
  PRIVATE Boost::program_options Aorta::rapidjson Aorta::yaml-cpp Aorta::z Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(aorta_core SYSTEM PRIVATE $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>
  ${AORTA_PROTOZERO_INCLUDE})
target_compile_definitions(aorta_core PRIVATE BOOST_DLL_USE_STD_FS)
aorta_precompile_standard_headers(aorta_core)
# Eigen is far too slow unless it is optimised, even for tests.
target_link_libraries(aorta_core PRIVATE Eigen3::Eigen)
set_source_files_properties(sweep/search/surrogate.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O2;-fno-sanitize=all")

# Asio's headers are heavy, and its names would leak into the files after it.
set_source_files_properties(trial/service/network.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O0;-fno-sanitize=all")

add_executable(aorta cli/main.cpp)
target_link_libraries(aorta PRIVATE aorta_core)
aorta_place_program(aorta bin)
set(manual_folder ${PROJECT_BINARY_DIR}/share/man/man1)
file(MAKE_DIRECTORY ${manual_folder})
add_custom_command(TARGET aorta POST_BUILD COMMAND aorta __manual > ${manual_folder}/aorta.1)
install(FILES ${manual_folder}/aorta.1 DESTINATION share/man/man1)
aorta_place_files(share/bash-completion/completions cli/shell/aorta)
aorta_place_files(share/zsh/vendor-completions cli/shell/_aorta)
aorta_place_files(share/aorta recipe/defaults.toml recipe/switches.toml cli/recorders.toml measure/kernels.toml trial/figures/logs.toml
  trace/links/libraries.toml trace/places/peaks.toml)
file(GLOB metric_definitions CONFIGURE_DEPENDS measure/counters/definitions/*.toml)
aorta_place_files(share/aorta/metrics ${metric_definitions})
file(GLOB hook_modules CONFIGURE_DEPENDS trial/python/aorta_hook/*.py)
aorta_place_files(share/aorta/python trial/python/sitecustomize.py)
aorta_place_files(share/aorta/python/aorta_hook ${hook_modules})

# Its resident size is the least peak memory that a command can show, so it takes in as little as it can.
add_executable(aorta-launch trial/launcher/main.cpp trial/launcher/shutdown.cpp trial/launcher/supervisor.cpp
  ../support/process_tree.cpp)
target_include_directories(aorta-launch PRIVATE ${PROJECT_SOURCE_DIR})
target_link_options(aorta-launch PRIVATE -static)
aorta_never_sanitize(aorta-launch)
aorta_place_program(aorta-launch libexec/aorta)
