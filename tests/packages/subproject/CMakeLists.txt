# A user's project that takes two stages from Damascene's sources, on a machine without image libraries.
cmake_minimum_required(VERSION 3.22)
project(user CXX)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
set(CMAKE_DISABLE_FIND_PACKAGE_CLI11 ON)

# FetchContent ends in add_subdirectory, so this covers both.
include(FetchContent)
FetchContent_Declare(damascene SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../../..")
FetchContent_MakeAvailable(damascene)

add_executable(normalised_cuts "${damascene_SOURCE_DIR}/examples/normalised_cuts.cpp")
target_link_libraries(normalised_cuts PRIVATE damascene::eigensolver damascene::kmeans)
