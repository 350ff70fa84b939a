# Finds nvcc, chooses the architectures and sets DAMASCENE_WITH_CUDA.

option(DAMASCENE_ALL_ARCHITECTURES "Build for sm_75 and every later architecture, plus PTX" OFF)

set(DAMASCENE_WITH_CUDA OFF)
if(NOT DAMASCENE_CUDA)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  include("${CMAKE_CURRENT_LIST_DIR}/CudaSearch.cmake")
  damascene_choose_nvcc()
  if(NOT CMAKE_CUDA_COMPILER)
    return()
  endif()
endif()

# One architecture: the first GPU's. Without a GPU it is sm_75, whose PTX runs on all later ones.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities ERROR_QUIET)
  set(gpu 75)
  if(capabilities MATCHES "^([0-9]+)\\.([0-9])")
    set(gpu "${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
  endif()
  set(CMAKE_CUDA_ARCHITECTURES 75)
endif()
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Which knows no C++20 flag for nvcc.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known_code)
string(REGEX MATCHALL "[0-9]+" known_architectures "${known_code}")
list(REMOVE_DUPLICATES known_architectures)
list(SORT known_architectures COMPARE NATURAL)
list(FILTER known_architectures INCLUDE REGEX "^(75|[89][0-9]|[0-9][0-9][0-9])$")
if(DAMASCENE_ALL_ARCHITECTURES)
  list(POP_BACK known_architectures newest)
  list(TRANSFORM known_architectures APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${known_architectures} ${newest})
elseif(gpu AND gpu IN_LIST known_architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${gpu} CACHE STRING "CUDA architectures" FORCE)
  set(CMAKE_CUDA_ARCHITECTURES ${gpu})
endif()
message(STATUS "CUDA back end: architectures ${CMAKE_CUDA_ARCHITECTURES}")

find_package(CUDAToolkit 12 REQUIRED)
set(DAMASCENE_WITH_CUDA ON)
