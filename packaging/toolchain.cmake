# Builds for glibc 2.28 with conda-forge's GCC, from the environment that AORTA_TOOLCHAIN names; see ./dev package.
# The libraries are the system's own headers and archives, so that the packages hold what the tests ran with.
set(AORTA_TOOLCHAIN $ENV{AORTA_TOOLCHAIN} CACHE PATH "The conda environment with gxx_linux-64 and sysroot_linux-64")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES AORTA_TOOLCHAIN)
set(CMAKE_C_COMPILER ${AORTA_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${AORTA_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)

# The system's headers come last, behind those of the old C library.
set(CMAKE_C_FLAGS_INIT "-pthread -idirafter /usr/include")
# RapidJSON 1.1.0 has an ill-formed member that nothing instantiates.
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wno-template-body")
