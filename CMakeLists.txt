cmake_minimum_required(VERSION 3.22)
project(damascene VERSION 0.2.0 DESCRIPTION "Boundary detection for GPUs and CPUs"
  LANGUAGES CXX)

# From 4.5 on, libtiff reports errors for each file, and not for the whole process.
set(DAMASCENE_DECODERS expat lcms2 libexif libisal libjpeg libpng libtiff-4>=4.5 libwebp
  libwebpdemux)

# A project that takes only some stages need not have what the files and the program need.
set(has_file_libraries ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  find_package(OpenCV QUIET COMPONENTS core imgcodecs)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(damascene_readers QUIET matio ${DAMASCENE_DECODERS})
  endif()
  if(NOT OpenCV_FOUND OR NOT damascene_readers_FOUND)
    set(has_file_libraries OFF)
  endif()
endif()

option(DAMASCENE_CUDA "Build the CUDA back end where nvcc is found" ON)
option(DAMASCENE_FILES "Build io and all calls that take files, which need OpenCV, matio and the decoders" ${has_file_libraries})
option(DAMASCENE_GDAL "Use GDAL, where it is found, for georeferences, vector files, JPEG 2000, HEIC and AVIF" ON)
option(DAMASCENE_PROGRAM "Build the program, if DAMASCENE_FILES is on" ${PROJECT_IS_TOP_LEVEL})
option(DAMASCENE_INSTALL "Build and install the shared libraries" ${PROJECT_IS_TOP_LEVEL})
option(DAMASCENE_PYTHON "Build the Python package" OFF)
option(DAMASCENE_TESTS "Build the tests and the examples" OFF)
option(DAMASCENE_BENCHMARKS "Build the benchmarks" OFF)
option(DAMASCENE_WERROR "Treat compiler warnings as errors" OFF)
set(DAMASCENE_WHEEL_NOTICES "" CACHE PATH "Set by scripts/build-wheel, which links all libraries in")
set(DAMASCENE_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # Without --prefix, installing needs no root and gives ./bin/damascene.
  if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
    set(CMAKE_INSTALL_PREFIX "${PROJECT_SOURCE_DIR}" CACHE PATH "Install prefix" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

# Only GCC inlines a whole call tree into a function for another instruction set.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(WARNING "With ${CMAKE_CXX_COMPILER_ID} the CPU back end gets no AVX2 or AVX-512, and is "
    "several times slower. For speed on the CPU, configure a new build folder with CXX=g++.")
endif()

include(cmake/Cuda.cmake)
include(cmake/Targets.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json 3 REQUIRED)

set(DAMASCENE_MODULES core text filesystem input kmeans localcues contours eigensolver spectral
  regions network learned damascene)
# These read files where io is built, and so go into the library that needs OpenCV and matio.
set(DAMASCENE_FILE_MODULES bsds training)
if(DAMASCENE_FILES)
  list(PREPEND DAMASCENE_FILE_MODULES io)
endif()
foreach(module IN LISTS DAMASCENE_MODULES DAMASCENE_FILE_MODULES)
  add_subdirectory(${module})
endforeach()
if(DAMASCENE_FILES AND DAMASCENE_PROGRAM)
  add_subdirectory(cli)
endif()
if(DAMASCENE_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
endif()
if(DAMASCENE_PYTHON)
  add_subdirectory(python)
endif()

if(DAMASCENE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(DAMASCENE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
