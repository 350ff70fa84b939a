find_package(CLI11 REQUIRED)

# Writes <name>.inc, which holds a file's text as a string literal.
function(damascene_embed name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
endfunction()
damascene_embed(reference_model "${PROJECT_SOURCE_DIR}/models/reference.json")
damascene_embed(explorer "${CMAKE_CURRENT_SOURCE_DIR}/cli/explorer.html")

damascene_add_room(damascene
  SOURCES canvas.cpp detector.cpp global_cue.cpp model.cpp plan.cpp run.cpp
  CUDA_SOURCES detector_cuda.cu
  PUBLIC damascene::core damascene::regions
  PRIVATE damascene::contours damascene::localcues damascene::spectral nlohmann_json::nlohmann_json)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# All of the program but its parser, so that tests can call into it.
add_library(damascene_cli STATIC
  cli/batch.cpp cli/bsds.cpp cli/console.cpp cli/detect.cpp cli/devices.cpp cli/doctor.cpp
  cli/explorer.cpp cli/form_2009.cpp cli/geojson.cpp cli/interrupts.cpp cli/jobs.cpp
  cli/map_outputs.cpp cli/plot.cpp cli/region_pictures.cpp cli/score.cpp cli/scribbles.cpp
  cli/segment.cpp cli/shared_options.cpp)
target_include_directories(damascene_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
damascene_configure_target(damascene_cli)
target_compile_definitions(damascene_cli PUBLIC DAMASCENE_VERSION="${PROJECT_VERSION}")
target_link_libraries(damascene_cli PUBLIC
  damascene::bsds damascene::damascene damascene::io nlohmann_json::nlohmann_json Threads::Threads)

add_executable(damascene cli/main.cpp cli/option_groups.cpp)
damascene_configure_target(damascene)
target_link_libraries(damascene PRIVATE damascene_cli CLI11::CLI11)
install(TARGETS damascene)
