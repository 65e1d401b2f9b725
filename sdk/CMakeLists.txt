file(GLOB headers CONFIGURE_DEPENDS include/aorta/*)
add_library(aorta_sdk INTERFACE)
target_include_directories(aorta_sdk INTERFACE include)
add_library(Aorta::sdk ALIAS aorta_sdk)
include(cmake/AortaPlugin.cmake)

# The package's version is the ABI's, since that is what a plugin depends on.
file(STRINGS include/aorta/base.h abi REGEX "define AORTA_ABI_M")
string(REGEX REPLACE ".*MAJOR ([0-9]+).*MINOR ([0-9]+)" "\\1.\\2" AORTA_ABI_VERSION "${abi}")
include(CMakePackageConfigHelpers)
write_basic_package_version_file(AortaConfigVersion.cmake
  VERSION ${AORTA_ABI_VERSION} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(cmake/aorta.pc.in aorta.pc @ONLY)

aorta_place_files(include/aorta ${headers})
aorta_place_files(lib/cmake/Aorta cmake/AortaConfig.cmake cmake/AortaPlugin.cmake cmake/plugin.map
  ${CMAKE_CURRENT_BINARY_DIR}/AortaConfigVersion.cmake)
aorta_place_files(lib/pkgconfig ${CMAKE_CURRENT_BINARY_DIR}/aorta.pc)
file(GLOB starters CONFIGURE_DEPENDS starters/*)
aorta_place_files(share/aorta/starters ${starters})
