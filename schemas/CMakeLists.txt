# The results document as structs: the core writes it from them, and the built-in reporters read it into them.
# Beside it, what both sides know of GPUs: architectures, ceilings, and how kernels are named.
file(GLOB sources CONFIGURE_DEPENDS gpu/*.cpp results/*.cpp)
add_library(aorta_results STATIC ${sources})
target_link_libraries(aorta_results PUBLIC aorta_support)
aorta_precompile_standard_headers(aorta_results)

file(GLOB schemas CONFIGURE_DEPENDS *.json)
aorta_place_files(share/aorta/schemas ${schemas})
