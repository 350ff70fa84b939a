find_package(GTest REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
include(GoogleTest)

add_library(test_support STATIC support/support.cpp support/shared_data.cpp)
damascene_configure_target(test_support)
target_link_libraries(test_support PUBLIC damascene::core GTest::gmock GTest::gtest_main)

# Each room's tests link that room alone, which shows that it stands alone.
function(damascene_add_tests room)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  list(TRANSFORM arg_SOURCES PREPEND ${room}/)
  add_executable(${room}_tests ${arg_SOURCES})
  damascene_configure_target(${room}_tests)
  damascene_compile_as_one(${room}_tests)
  # Unoptimised tests compile several times as fast, and the libraries do the heavy work.
  target_compile_options(${room}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
  target_link_libraries(${room}_tests PRIVATE test_support ${arg_LINK})
  gtest_discover_tests(${room}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

damascene_add_tests(core SOURCES array_test.cpp parallel_test.cpp status_test.cpp)
if(DAMASCENE_WITH_CUDA)
  target_sources(core_tests PRIVATE core/launch_test.cu)
  target_link_libraries(core_tests PRIVATE CUDA::cudart_static)
endif()
damascene_add_tests(kmeans SOURCES kmeans_test.cpp LINK damascene::kmeans)
damascene_add_tests(localcues
  SOURCES gradients_test.cpp localcues_test.cpp parabola_test.cpp textons_test.cpp
  LINK damascene::localcues)
damascene_add_tests(contours SOURCES contours_test.cpp LINK damascene::contours)
damascene_add_tests(eigensolver
  SOURCES csr_test.cpp eigensolver_test.cpp plans_test.cpp small_dense_test.cpp
  LINK damascene::eigensolver Eigen3::Eigen)
damascene_add_tests(spectral SOURCES spectral_test.cpp LINK damascene::spectral)
damascene_add_tests(regions SOURCES cuts_test.cpp hierarchy_test.cpp outlines_test.cpp
  LINK damascene::regions)
damascene_add_tests(learning SOURCES convolution_test.cpp network_test.cpp
  LINK damascene::learning)
damascene_add_tests(io
  SOURCES georeference_test.cpp io_test.cpp opencv_test.cpp photo_test.cpp read_map_test.cpp
  LINK damascene::io opencv_core opencv_imgcodecs)
damascene_add_tests(bsds SOURCES matcher_test.cpp protocol_test.cpp score_test.cpp
  LINK damascene::bsds damascene::io PkgConfig::matio nlohmann_json::nlohmann_json)
damascene_add_tests(damascene
  SOURCES cpu_test.cpp damaged_files_test.cpp detector_test.cpp edges_test.cpp learned_test.cpp
    mask_test.cpp memory_test.cpp model_test.cpp sizes_test.cpp stages_test.cpp
  LINK damascene::contours damascene::damascene damascene::io damascene::learning
    damascene::localcues damascene::spectral nlohmann_json::nlohmann_json)
target_compile_definitions(damascene_tests PRIVATE DAMASCENE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

damascene_add_tests(training SOURCES calibration_test.cpp truth_test.cpp views_test.cpp
  LINK damascene::training opencv_core opencv_imgcodecs)

damascene_add_tests(cli
  SOURCES batch_test.cpp detect_test.cpp inputs_test.cpp scoring_test.cpp segment_test.cpp
    train_test.cpp
  LINK damascene_cli opencv_core opencv_imgcodecs)
target_compile_definitions(cli_tests PRIVATE DAMASCENE_PROGRAM="$<TARGET_FILE:damascene>")
add_dependencies(cli_tests damascene)

# The batch's threads need only headers, so ThreadSanitizer's short run need not build the stages.
damascene_add_tests(pipeline SOURCES pipeline_test.cpp)
target_include_directories(pipeline_tests PRIVATE ../damascene/include ../regions/include)

# Only scripts/fuzz builds it.
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)
damascene_configure_target(fuzz_readers)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_readers PRIVATE damascene::damascene damascene::io)

if(DAMASCENE_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME Python COMMAND Python::Interpreter -m pytest -p no:cacheprovider
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(Python PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()
