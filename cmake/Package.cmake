install(FILES LICENSE NOTICE.md README.md DESTINATION share/doc/aorta)
install(FILES LICENSE DESTINATION share/doc/aorta RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/aorta)

# The licence texts of what NOTICE.md lists, from the system that has the libraries.
foreach(package libc6 libeigen3-dev libfmt-dev libmd-dev libpcre2-dev libsqlite3-dev libstdc++6
    libtomlplusplus-dev libyaml-cpp-dev libzstd-dev rapidjson-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/aorta/licenses RENAME ${package}.txt OPTIONAL)
endforeach()

set(CPACK_PACKAGE_FILE_NAME aorta-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run a command across a matrix of settings, with profilers attached")
set(CPACK_PACKAGE_DESCRIPTION "Says what failed and why, which setting is faster, and which GPU kernel made\nthe difference.")
set(CPACK_PACKAGE_CONTACT "The aorta authors")
set(CPACK_STRIP_FILES ON)
# Without the component gpu-payloads, whose programs would tie a package to one GPU and one runtime.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} aorta Unspecified /)
if(AORTA_TOOLCHAIN)
  # dpkg-shlibdeps would answer for this system's C library.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), libgcc-s1 | libgcc1")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
