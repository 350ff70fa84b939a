# Builds on its own against an installed Damascene, and as a part of the project's tests.
cmake_minimum_required(VERSION 3.22)
project(damascene_examples CXX)

if(NOT TARGET damascene::core)
  find_package(damascene REQUIRED)
endif()
enable_testing()

add_executable(normalised_cuts normalised_cuts.cpp)
target_link_libraries(normalised_cuts PRIVATE damascene::eigensolver damascene::kmeans)
add_test(NAME Example.NormalisedCuts COMMAND normalised_cuts)

# Checks what an example prints.
function(expect test pattern)
  set_tests_properties(Example.${test} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()
expect(NormalisedCuts "ring 0: 400 of 400.*ring 1: 400 of 400.*ring 2: 400 of 400")

find_package(OpenCV QUIET COMPONENTS core imgcodecs)
if(NOT OpenCV_FOUND OR NOT TARGET damascene::io)
  return()
endif()
set(photo "${CMAKE_CURRENT_SOURCE_DIR}/coffee.ppm")

add_executable(detect_boundaries detect_boundaries.cpp)
target_link_libraries(detect_boundaries PRIVATE damascene::damascene damascene::io)
add_test(NAME Example.DetectBoundaries COMMAND detect_boundaries "${photo}" boundaries.png)
expect(DetectBoundaries "^20 regions")

add_executable(quantise_colours quantise_colours.cpp)
target_link_libraries(quantise_colours PRIVATE damascene::kmeans opencv_core opencv_imgcodecs)
add_test(NAME Example.QuantiseColours COMMAND quantise_colours "${photo}" quantised.png)
expect(QuantiseColours "^16 colours, at (29|3[0-9]) dB")

add_executable(opencv_cues opencv_cues.cpp)
target_link_libraries(opencv_cues PRIVATE
  damascene::contours damascene::localcues opencv_core opencv_imgcodecs)
add_test(NAME Example.OpenCvCues COMMAND opencv_cues "${photo}" texture.png)
expect(OpenCvCues "^64 textons; the strongest texture gradient is [2-8][.]")
