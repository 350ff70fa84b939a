find_package(GTest REQUIRED)
include(GoogleTest)

# Tests may look into any module, so they also see the project's root.
add_library(test_support STATIC support/support.cpp support/shared_data.cpp)
damascene_configure_target(test_support)
damascene_use_modules(test_support PUBLIC core)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC GTest::gmock GTest::gtest_main)

# Each module's tests link only that module and those that it rests on, which shows that it stands alone.
function(damascene_add_tests module)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LINKS")
  list(TRANSFORM arg_SOURCES PREPEND ${module}/)
  add_executable(${module}_tests ${arg_SOURCES})
  damascene_configure_target(${module}_tests)
  damascene_compile_as_one(${module}_tests)
  # Unoptimised tests compile several times as fast, and the libraries do the heavy work.
  target_compile_options(${module}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
  damascene_use_modules(${module}_tests PRIVATE ${arg_USES})
  target_link_libraries(${module}_tests PRIVATE test_support ${arg_LINKS})
  gtest_discover_tests(${module}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

damascene_add_tests(core
  SOURCES array_test.cpp machine_limits_test.cpp parallel_test.cpp status_test.cpp)
if(DAMASCENE_WITH_CUDA)
  target_sources(core_tests PRIVATE core/launch_test.cu)
  target_link_libraries(core_tests PRIVATE CUDA::cudart_static)
endif()
damascene_add_tests(filesystem SOURCES pending_file_test.cpp USES filesystem)
damascene_add_tests(input SOURCES levels_test.cpp plausibility_test.cpp USES input)
damascene_add_tests(kmeans SOURCES kmeans_test.cpp USES kmeans)
damascene_add_tests(localcues
  SOURCES gradients_test.cpp localcues_test.cpp parabola_test.cpp textons_test.cpp
  USES localcues)
damascene_add_tests(contours SOURCES contours_test.cpp fields_test.cpp USES contours)
damascene_add_tests(eigensolver
  SOURCES csr_test.cpp eigensolver_test.cpp plans_test.cpp recurrence_test.cpp
    ritz_step_test.cpp small_dense_test.cpp
  USES eigensolver LINKS Eigen3::Eigen)
damascene_add_tests(spectral SOURCES global_cue_test.cpp spectral_test.cpp USES spectral)
damascene_add_tests(regions
  SOURCES cuts_test.cpp drawing_test.cpp hierarchy_test.cpp outlines_test.cpp
    selection_test.cpp superpixels_test.cpp
  USES regions)
damascene_add_tests(network
  SOURCES graph_test.cpp integers_test.cpp operators_test.cpp trainer_test.cpp transformer_test.cpp
  USES network)

# All further tests read files or start the program.
if(NOT DAMASCENE_FILES)
  return()
endif()
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)

# A cross-built program starts through a script, so the kernel need not know its format.
set(program "$<TARGET_FILE:damascene>")
if(CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  set(starter "${PROJECT_BINARY_DIR}/emulated/damascene")
  file(GENERATE OUTPUT "${starter}" CONTENT "#!/bin/sh\nexec '${emulator}' '${program}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(program "${starter}")
endif()

damascene_add_tests(io
  SOURCES damage_test.cpp formats_test.cpp georeference_test.cpp io_test.cpp opencv_test.cpp
    photo_test.cpp png_test.cpp read_map_test.cpp scribbles_test.cpp tiff_test.cpp
  USES filesystem input io text LINKS opencv_core opencv_imgcodecs nlohmann_json::nlohmann_json)
damascene_add_tests(bsds
  SOURCES arrays_test.cpp crowded_test.cpp matcher_test.cpp protocol_test.cpp results_test.cpp
    pairing_test.cpp score_test.cpp truth_test.cpp
  USES bsds filesystem io text
  LINKS opencv_core opencv_imgcodecs PkgConfig::matio nlohmann_json::nlohmann_json)
damascene_add_tests(damascene
  SOURCES back_ends_test.cpp batch_test.cpp cpu_test.cpp damaged_files_test.cpp detector_test.cpp
    edges_test.cpp images_test.cpp learned_test.cpp mask_test.cpp memory_test.cpp model_test.cpp
    pixel_network_file_test.cpp pixel_network_test.cpp pool_test.cpp precision_test.cpp
    refinement_test.cpp sizes_test.cpp stages_test.cpp strokes_test.cpp
  USES contours damascene filesystem input io learned localcues network regions spectral text
  LINKS Eigen3::Eigen nlohmann_json::nlohmann_json)
if(DAMASCENE_WITH_CUDA)
  target_sources(damascene_tests PRIVATE damascene/queue_test.cpp)
  target_link_libraries(damascene_tests PRIVATE CUDA::cudart_static)
endif()
target_compile_definitions(damascene_tests PRIVATE DAMASCENE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
damascene_add_tests(training
  SOURCES calibration_test.cpp files_test.cpp samples_test.cpp trainer_test.cpp
  USES bsds contours damascene filesystem input io learned localcues network regions text training
  LINKS opencv_core opencv_imgcodecs)

damascene_add_tests(cli
  SOURCES batch_test.cpp detect_test.cpp inputs_test.cpp memory_limit_test.cpp outputs_test.cpp
    rasters_test.cpp scoring_test.cpp segment_test.cpp stream_test.cpp vectors_test.cpp
    train_test.cpp
  LINKS damascene_cli opencv_core opencv_imgcodecs)
target_compile_definitions(cli_tests PRIVATE DAMASCENE_PROGRAM="${program}"
  DAMASCENE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  RELEASED_RESULT="${CMAKE_CURRENT_SOURCE_DIR}/released/data/result")
add_dependencies(cli_tests damascene)

# These threads need no stage, so ThreadSanitizer need not build the stages to check them.
damascene_add_tests(threads SOURCES pipeline_test.cpp scheduler_test.cpp)
target_sources(threads_tests PRIVATE ../damascene/scheduler.cpp)
target_include_directories(threads_tests PRIVATE ../damascene/internal)

add_subdirectory(packages)
add_subdirectory(released)
add_test(NAME CudaSearch
  COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/packages/cuda_search.cmake")

# Only scripts/fuzz builds it.
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/fuzzer.cpp
  ../cli/output/fingerprints.cpp ../cli/output/record.cpp)
damascene_configure_target(fuzz_readers)
damascene_use_modules(fuzz_readers PRIVATE core damascene filesystem input io text)
target_include_directories(fuzz_readers PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_readers PRIVATE PkgConfig::decoders)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)

if(DAMASCENE_PYTHON)
  add_executable(cpp_front_end python/front_end.cpp)
  damascene_configure_target(cpp_front_end)
  target_link_libraries(cpp_front_end PRIVATE damascene::damascene damascene::io)

  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME Python COMMAND Python::Interpreter -m pytest -p no:cacheprovider
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(Python PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()
