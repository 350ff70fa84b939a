find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)

function(damascene_add_benchmark target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  add_executable(${target} ${arg_SOURCES})
  damascene_configure_target(${target})
  damascene_use_modules(${target} PRIVATE ${arg_USES})
  target_link_libraries(${target} PRIVATE ${arg_LINKS})
endfunction()

damascene_add_benchmark(damascene_benchmarks
  SOURCES harness.cpp scorer.cpp solver_parts.cpp stages.cpp
  USES bsds contours core damascene io kmeans localcues spectral text
  LINKS benchmark::benchmark Eigen3::Eigen)
# It times the eigensolver's private parts, so it also sees the project's root.
target_include_directories(damascene_benchmarks PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(damascene_benchmarks PRIVATE
  DAMASCENE_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/coffee.ppm")

# These are what speed-table runs.
damascene_add_benchmark(damascene_speed SOURCES speed.cpp
  USES contours core damascene io kmeans learned localcues spectral
  LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
damascene_add_benchmark(damascene_mosaics SOURCES mosaics.cpp
  USES bsds core damascene text LINKS CLI11::CLI11 opencv_core opencv_imgcodecs)
if(DAMASCENE_WITH_CUDA)
  damascene_add_benchmark(empty_cuda_program SOURCES empty_cuda_program.cpp
    LINKS CUDA::cudart_static)
endif()

damascene_add_benchmark(damascene_ablations SOURCES ablations.cpp
  USES bsds contours core learned network text training LINKS CLI11::CLI11)
