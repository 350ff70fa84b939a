find_package(benchmark REQUIRED)

add_executable(damascene_benchmarks harness.cpp scorer.cpp solver_parts.cpp stages.cpp)
damascene_configure_target(damascene_benchmarks)
target_compile_definitions(damascene_benchmarks PRIVATE
  DAMASCENE_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/coffee.ppm")
target_link_libraries(damascene_benchmarks PRIVATE
  damascene::bsds damascene::contours damascene::damascene damascene::io damascene::kmeans
  damascene::localcues damascene::spectral benchmark::benchmark Eigen3::Eigen)

# What speed-table runs.
find_package(CLI11 REQUIRED)
add_executable(damascene_speed speed.cpp)
damascene_configure_target(damascene_speed)
target_link_libraries(damascene_speed PRIVATE
  damascene::damascene damascene::io damascene::kmeans damascene::localcues damascene::spectral
  CLI11::CLI11 nlohmann_json::nlohmann_json)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
add_executable(damascene_mosaics mosaics.cpp)
damascene_configure_target(damascene_mosaics)
target_link_libraries(damascene_mosaics PRIVATE
  damascene::bsds damascene::damascene CLI11::CLI11 opencv_core opencv_imgcodecs)
add_executable(damascene_ablations ablations.cpp)
damascene_configure_target(damascene_ablations)
target_link_libraries(damascene_ablations PRIVATE damascene::training CLI11::CLI11)
if(DAMASCENE_WITH_CUDA)
  add_executable(empty_cuda_program empty_cuda_program.cpp)
  damascene_configure_target(empty_cuda_program)
  target_link_libraries(empty_cuda_program PRIVATE CUDA::cudart_static)
endif()
