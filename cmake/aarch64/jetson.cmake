# Adds CUDA for Orin to the cross-build. CUDACXX names an nvcc for x86 whose toolkit also has Arm's
# runtime in targets/sbsa-linux, as scripts/test-arm arranges.

include("${CMAKE_CURRENT_LIST_DIR}/toolchain.cmake")

set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}" CACHE FILEPATH "CUDA compiler")
set(CMAKE_CUDA_HOST_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CUDA_ARCHITECTURES 87)
set(CMAKE_CUDA_FLAGS_INIT "-target-dir sbsa-linux -cudart shared -cudadevrt none")
# CMake gives nvcc the sysroot's common headers, which must not mix with the compiler's own for Arm.
string(APPEND CMAKE_CUDA_FLAGS_INIT " -isystem=${CMAKE_SYSROOT}/usr/include/aarch64-linux-gnu")

# The runtime must be shared, since a Jetson needs JetPack's own and not that for Arm's servers.
get_filename_component(runtime "${CMAKE_CUDA_COMPILER}/../../targets/sbsa-linux/lib" ABSOLUTE)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_CUDA_STANDARD_LIBRARIES_INIT "${runtime}/libcudart.so")
foreach(name CUDA_CUDART CUDA_cudart_LIBRARY CUDA_cudart_static_LIBRARY)
  set(${name} "${runtime}/libcudart.so" CACHE FILEPATH "CUDA's runtime")
endforeach()
