find_package(benchmark REQUIRED)

add_executable(damascene_benchmarks harness.cpp scorer.cpp solver_parts.cpp stages.cpp)
damascene_configure_target(damascene_benchmarks)
target_compile_definitions(damascene_benchmarks PRIVATE
  DAMASCENE_EXAMPLE="${PROJECT_SOURCE_DIR}/examples/coffee.ppm")
target_link_libraries(damascene_benchmarks PRIVATE
  damascene::bsds damascene::contours damascene::damascene damascene::io damascene::kmeans
  damascene::localcues damascene::spectral benchmark::benchmark Eigen3::Eigen)
