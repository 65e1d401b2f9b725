# With toolchain.cmake: every binary needs only glibc and libgcc_s, which comes with it.
add_library(aorta_single_threaded OBJECT ${CMAKE_CURRENT_LIST_DIR}/single_threaded.c)
link_libraries(aorta_single_threaded)
# libgcc_s stays shared: with an unwinder each, an exception that a plugin lets escape aborts, and its text is lost.
add_link_options(-static-libstdc++)
# Before glibc 2.34, std::call_once throws unless libpthread is loaded, and its weak references do not make it needed.
add_link_options(LINKER:--push-state,--no-as-needed,-lpthread,--pop-state)
