# What all of the project's targets share.

function(damascene_configure_target target)
  target_compile_definitions(${target} PRIVATE DAMASCENE_WITH_CUDA=$<BOOL:${DAMASCENE_WITH_CUDA}>)
  # A linker keeps one copy of each template, and a user's copy may be built with other flags: with
  # AVX, Eigen allocates in another way. So these two libraries get namespaces of our own.
  target_compile_definitions(${target} PRIVATE Eigen=damascene_eigen nlohmann=damascene_nlohmann)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CUDA_STANDARD 20
    POSITION_INDEPENDENT_CODE ON)

  # Fused multiply-adds on the CPU round as the GPU's do, so both find the same textons.
  set(host_options -Wall -Wextra -Wshadow -Wno-psabi -Wno-unknown-pragmas
    -Wno-missing-field-initializers -ffp-contract=fast -fno-math-errno)
  set(cuda_options --expt-relaxed-constexpr
    -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
  # Line numbers serve profilers, and would only make a wheel larger.
  if(NOT DAMASCENE_WHEEL_NOTICES)
    list(APPEND cuda_options -lineinfo)
  endif()
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # A parent project without a build type would get stages that are many times slower.
    list(APPEND host_options -O3 -DNDEBUG)
    list(APPEND cuda_options -O3 -DNDEBUG)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT DAMASCENE_WERROR)
    # GCC otherwise spends a tenth of its time collecting garbage. clang-tidy rejects the option.
    list(APPEND host_options --param=ggc-min-heapsize=786432)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # Not every loop that may be vectorised or unrolled can be.
    list(APPEND host_options -Wno-pass-failed)
  endif()
  if(DAMASCENE_WERROR)
    list(APPEND host_options -Werror)
    list(APPEND cuda_options --Werror=all-warnings -Xcompiler=-Werror)
  endif()
  if(DAMASCENE_SANITIZE)
    list(APPEND host_options -fsanitize=${DAMASCENE_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${DAMASCENE_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
  target_link_libraries(${target} PRIVATE
    $<IF:$<BOOL:${DAMASCENE_WHEEL_NOTICES}>,fmt::fmt-header-only,fmt::fmt>)
endfunction()

# Has a shared library or a module export only what a version script names.
function(damascene_limit_exports target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
endfunction()

# Most files spend most of the compiler's and clang-tidy's time on the same large headers. So a
# target's files are compiled as one, and may not share the names of their private definitions.
function(damascene_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  # The tuned CPU kernels stay apart, so that their inlining does not depend on other files.
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "_cpu\\.cpp$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # What Clang does not inline into an instance of `vectorised` stays without its instruction set.
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-mllvm;-inline-threshold=20000")
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    # On Arm, GCC moves a tile's loads ahead of its products until the sums spill to the stack.
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -fno-schedule-insns)
  endif()
endfunction()

# Parses the headers that nearly all files need only once. A compiler cache cannot store the
# result and clang-tidy cannot read it, so builds with a cache or for development go without.
# So do debug builds, where fmt's pragmas would leave GCC's headers believing that it optimises.
function(damascene_share_headers target)
  if(NOT PROJECT_IS_TOP_LEVEL OR CMAKE_CXX_COMPILER_LAUNCHER OR DAMASCENE_WERROR
      OR NOT CMAKE_BUILD_TYPE MATCHES Rel)
    return()
  endif()
  if(NOT TARGET damascene_headers)
    file(CONFIGURE OUTPUT no_code.cpp CONTENT "")
    add_library(damascene_headers STATIC "${CMAKE_CURRENT_BINARY_DIR}/no_code.cpp")
    damascene_configure_target(damascene_headers)
    target_precompile_headers(damascene_headers PRIVATE <algorithm> <atomic> <chrono> <cmath>
      <filesystem> <functional> <future> <map> <numeric> <set> <span> <vector> <fmt/ranges.h>)
  endif()
  target_precompile_headers(${target} REUSE_FROM damascene_headers)
endfunction()

# Adds sources, and joins the .cu files among them, which CMake does only from 3.31 on.
function(damascene_add_cuda_sources target)
  set(includes "")
  foreach(source IN LISTS ARGN)
    if(source MATCHES "\\.cu$")
      string(APPEND includes "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    else()
      target_sources(${target} PRIVATE ${source})
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${target}_kernels.cu CONTENT "@includes@" @ONLY)
  target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels.cu")
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
endfunction()

# Links modules to a target, which then also sees the headers in their internal/ folders.
function(damascene_use_modules target scope)
  foreach(module IN LISTS ARGN)
    target_link_libraries(${target} ${scope} damascene_${module}_internal)
  endforeach()
endfunction()

# Adds the library damascene::<module>. Its users see the headers in ./include, the modules that use it
# also see those in ./internal, and no other target sees the rest.
#
# EXPOSES names the modules that its public headers include, and USES the other modules that it calls.
# LINKS names other people's libraries. FILE_SOURCES need the module io, and are left out without it.
function(damascene_add_module module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ""
    "SOURCES;CUDA_SOURCES;FILE_SOURCES;EXPOSES;USES;LINKS")
  set(target damascene_${module})
  add_library(${target} STATIC ${arg_SOURCES})
  add_library(damascene::${module} ALIAS ${target})
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  damascene_configure_target(${target})
  damascene_compile_as_one(${target})
  damascene_share_headers(${target})
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE internal)
  add_library(${target}_internal INTERFACE)
  target_include_directories(${target}_internal INTERFACE internal)
  target_link_libraries(${target}_internal INTERFACE ${target})

  damascene_use_modules(${target} PRIVATE ${arg_EXPOSES} ${arg_USES})
  list(TRANSFORM arg_EXPOSES PREPEND damascene::)
  target_link_libraries(${target} PUBLIC ${arg_EXPOSES} PRIVATE ${arg_LINKS})
  if(DAMASCENE_FILES AND arg_FILE_SOURCES)
    # These stay apart, so that a program that reads no files links no image libraries.
    target_sources(${target} PRIVATE ${arg_FILE_SOURCES})
    set_source_files_properties(${arg_FILE_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    damascene_use_modules(${target} PRIVATE io)
  endif()
  if(DAMASCENE_WITH_CUDA AND arg_CUDA_SOURCES)
    damascene_add_cuda_sources(${target} ${arg_CUDA_SOURCES})
  endif()
endfunction()

function(damascene_link_files folder)
  file(MAKE_DIRECTORY "${folder}")
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    file(CREATE_LINK "${file}" "${folder}/${name}" SYMBOLIC)
  endforeach()
endfunction()

# Writes NAME.inc, which defines a function NAME that returns the file's bytes. The assembler reads
# them, since a compiler takes minutes over a list of millions. The hash makes a new file rebuild.
function(damascene_embed_bytes name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(SIZE "${file}" size)
  file(SHA1 "${file}" hash)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_bytes.inc.in" ${name}.inc @ONLY)
endfunction()
