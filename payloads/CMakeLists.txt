add_executable(cpu-gemm cpu-gemm/cpu_gemm.cpp)
target_compile_options(cpu-gemm PRIVATE -O3)
aorta_place_program(cpu-gemm libexec/aorta/payloads)

foreach(script torch-matmul/matmul.py torch-train/train.py torch-planted/planted.py triton-add/add.py
    triton-matmul/gemm.py serve-client/client.py)
  aorta_place_files(libexec/aorta/payloads ${script})
endforeach()

# Each GPU payload is one source, built by whichever compilers are here: NAME by hipcc, NAME-cuda by nvcc.
# They are custom commands because distributions' HIP packages predate CMake's HIP language.
set(AORTA_HIP_ARCHITECTURES gfx90a CACHE STRING "The AMD GPUs that the payloads are built for")
set(AORTA_CUDA_ARCHITECTURE sm_80 CACHE STRING "The oldest NVIDIA GPU that the payloads run on")
find_program(AORTA_HIPCC hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)
find_program(AORTA_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
file(GLOB common_headers common/*.hpp)
file(GLOB roofline_files roofline/*)

# `aorta check-gpu` and `aorta roofline` build these where they run.
aorta_place_files(share/aorta/payloads/roofline ${roofline_files})
aorta_place_files(share/aorta/payloads/hip-gemm hip-gemm/hip_gemm.hip hip-gemm/check.toml)
aorta_place_files(share/aorta/payloads/common ${common_headers})

function(add_gpu_payload name source)
  set(output ${PROJECT_BINARY_DIR}/libexec/aorta/payloads/${name})
  add_custom_command(OUTPUT ${output}
    COMMAND ${ARGN} -O2 -std=c++17 ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source} ${common_headers} ${${stem}_files} COMMENT "Building ${name}" VERBATIM)
  add_custom_target(payload-${name} DEPENDS ${output})
  add_dependencies(gpu-payloads payload-${name})
  install(PROGRAMS ${output} DESTINATION libexec/aorta/payloads COMPONENT gpu-payloads OPTIONAL)
endfunction()

# Not part of `all`: a GPU compiler that is out of order must not keep aorta from building.
add_custom_target(gpu-payloads)
list(TRANSFORM AORTA_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE offload_flags)
if(AORTA_NVCC)
  # Hopper's tensor cores reach their peak only with instructions of its own, which nvcc has from CUDA 12.
  execute_process(COMMAND ${AORTA_NVCC} --help OUTPUT_VARIABLE nvcc_help ERROR_QUIET)
  if(nvcc_help MATCHES "sm_90a")
    set(roofline_nvcc_flags -gencode=arch=compute_90a,code=sm_90a)
  endif()
endif()
foreach(name hip-gemm launch-storm kernel-mix roofline)
  string(REPLACE "-" "_" stem ${name})
  if(AORTA_HIPCC)
    add_gpu_payload(${name} ${name}/${stem}.hip ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${AORTA_HIPCC} ${offload_flags})
  endif()
  if(AORTA_NVCC)
    add_gpu_payload(${name}-cuda ${name}/${stem}.hip
      ${AORTA_NVCC} -x cu -arch=${AORTA_CUDA_ARCHITECTURE} ${${stem}_nvcc_flags})
  endif()
endforeach()
