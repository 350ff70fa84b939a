# What the releases promised. README.md says which of these files may never change.

function(damascene_add_released_program target source)
  add_executable(${target} ${source})
  damascene_configure_target(${target})
  # These compile several times as fast unoptimised, and the libraries do the heavy work.
  target_compile_options(${target} PRIVATE -Og)
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

set(data "${CMAKE_CURRENT_SOURCE_DIR}/data")

damascene_add_released_program(released_tests pins_test.cpp
  test_support damascene::damascene damascene::io damascene::regions)
target_include_directories(released_tests PRIVATE ..)
target_compile_definitions(released_tests PRIVATE RELEASED_DATA="${data}")
gtest_discover_tests(released_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)

find_package(OpenCV REQUIRED COMPONENTS core)
damascene_add_released_program(released_library_user library_user.cpp
  damascene::bsds damascene::contours damascene::core damascene::damascene damascene::eigensolver
  damascene::io damascene::kmeans damascene::localcues damascene::regions damascene::spectral
  opencv_core)
add_test(NAME Released.Library COMMAND released_library_user "${data}")

damascene_add_released_program(released_library_user_0.2.0 0.2.0/library_user.cpp
  damascene::bsds damascene::damascene damascene::io damascene::learned damascene::training)
add_test(NAME Released.Library.0.2.0 COMMAND released_library_user_0.2.0 "${data}")

# The runner needs only Python's standard library. Without Python, CTest lists it as not run.
find_package(Python 3.10 COMPONENTS Interpreter)
add_test(NAME Released.Commands COMMAND "${Python_EXECUTABLE}" -B run_commands.py
  "${program}" commands.txt WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME Released.Commands.0.2.0 COMMAND "${Python_EXECUTABLE}" -B run_commands.py
  "${program}" 0.2.0/commands.txt WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
if(NOT Python_Interpreter_FOUND)
  set_tests_properties(Released.Commands Released.Commands.0.2.0 PROPERTIES DISABLED ON)
endif()

if(DAMASCENE_PYTHON)
  add_test(NAME Released.Python COMMAND "${Python_EXECUTABLE}" -B -m pytest -p no:cacheprovider
    python_user.py WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(Released.Python PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python")
endif()
