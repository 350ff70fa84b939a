find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

set(reference_model "${PROJECT_SOURCE_DIR}/models/reference.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${reference_model}")
file(READ "${reference_model}" reference_json)
file(CONFIGURE OUTPUT reference_model.inc CONTENT "R\"json(@reference_json@)json\"\n" @ONLY)

damascene_add_room(damascene
  SOURCES detector.cpp model.cpp
  CUDA_SOURCES detector_cuda.cu
  PUBLIC damascene::core
  PRIVATE damascene::contours damascene::localcues damascene::spectral nlohmann_json::nlohmann_json)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(damascene
  cli/batch.cpp cli/bsds.cpp cli/console.cpp cli/detect.cpp cli/doctor.cpp cli/form_2009.cpp
  cli/jobs.cpp cli/main.cpp cli/map_outputs.cpp cli/plot.cpp cli/score.cpp cli/shared_options.cpp)
damascene_configure_target(damascene)
target_compile_definitions(damascene PRIVATE DAMASCENE_VERSION="${PROJECT_VERSION}")
target_link_libraries(damascene PRIVATE
  damascene::bsds damascene::damascene damascene::io CLI11::CLI11 nlohmann_json::nlohmann_json
  Threads::Threads)
install(TARGETS damascene)
