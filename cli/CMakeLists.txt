find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
add_subdirectory(annotator)

# All of the program but its parser, so that tests can call into it.
add_library(damascene_cli STATIC
  annotator.cpp batch.cpp bsds.cpp comparisons.cpp console.cpp detect.cpp doctor.cpp form_2009.cpp
  interrupts.cpp jobs.cpp map_outputs.cpp memory_limit.cpp option_hints.cpp output_bytes.cpp page_stacks.cpp
  region_pictures.cpp score.cpp score_report.cpp segment.cpp segment_files.cpp shared_options.cpp
  splits.cpp stream.cpp train.cpp
  output/fingerprints.cpp output/output_folder.cpp output/publishing.cpp output/record.cpp
  output/standing.cpp)
target_include_directories(damascene_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
damascene_configure_target(damascene_cli)
damascene_compile_as_one(damascene_cli)
damascene_share_headers(damascene_cli)
target_compile_definitions(damascene_cli PUBLIC DAMASCENE_VERSION="${PROJECT_VERSION}")
damascene_use_modules(damascene_cli PUBLIC bsds core damascene filesystem input io regions text training)
target_link_libraries(damascene_cli PUBLIC nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE PkgConfig::isal)

add_library(damascene_parser OBJECT command_line.cpp option_groups.cpp scoring_options.cpp)
damascene_configure_target(damascene_parser)
damascene_compile_as_one(damascene_parser)
target_link_libraries(damascene_parser PUBLIC damascene_cli PRIVATE CLI11::CLI11)
# The parser runs once for a few microseconds, and compiles in half the time unoptimised.
target_compile_options(damascene_parser PRIVATE -O0)

if(NOT DAMASCENE_WHEEL_NOTICES)
  add_executable(damascene main.cpp)
  damascene_configure_target(damascene)
  target_link_libraries(damascene PRIVATE damascene_parser)
endif()
