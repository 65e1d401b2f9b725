cmake_minimum_required(VERSION 3.17)
project(aorta-starter LANGUAGES CXX)

find_package(Aorta 1 REQUIRED)
# Only headers, so the plugin stays one file.
find_package(nlohmann_json 3.6 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "Install nlohmann/json: nlohmann-json3-dev on Debian and Ubuntu, json-devel on Fedora and EPEL.")
endif()

aorta_add_plugin(starter starter.cpp)
target_link_libraries(aorta-starter PRIVATE nlohmann_json::nlohmann_json)
