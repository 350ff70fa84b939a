# The libraries as guests in other people's programs.

function(damascene_test_symbols target)
  list(TRANSFORM ARGN PREPEND -D)
  add_test(NAME Symbols.${target} COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}"
    "-DLIBRARY=$<TARGET_FILE:${target}>" ${ARGN} -P "${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake")
endfunction()

# This program gets none of the project's own flags.
function(damascene_test_eigen_user kind)
  set(target eigen_user_${kind})
  add_executable(${target} eigen_user.cpp)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)
  # Without inlining it offers the linker a copy of each function that it uses.
  target_compile_options(${target} PRIVATE -O1 -fno-inline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(${target} PRIVATE -mavx2)
  endif()
  target_include_directories(${target} PRIVATE
    $<TARGET_PROPERTY:damascene_io,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen ${ARGN})
  add_test(NAME EigenUser.${kind} COMMAND ${target})
  set_tests_properties(EigenUser.${kind} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(module IN LISTS DAMASCENE_MODULES DAMASCENE_FILE_MODULES)
  damascene_test_symbols(damascene_${module} NEEDED=_ZN9damascene "FORBIDDEN=5Eigen|8nlohmann")
endforeach()
damascene_test_eigen_user(static damascene::io)

if(DAMASCENE_INSTALL)
  set(ours "ALLOWED=^_Z[A-Z]*9damascene")
  damascene_test_symbols(damascene_shared NEEDED=_ZTIN9damascene9FileErrorE ${ours})
  damascene_test_symbols(damascene_files_shared NEEDED=_ZN9damascene10read_image ${ours})
  damascene_test_eigen_user(shared damascene_files_shared)
endif()
if(DAMASCENE_PYTHON)
  damascene_test_symbols(_native NEEDED=PyInit__native ALLOWED=^PyInit_)
  damascene_test_symbols(_native_files NEEDED=PyInit__native_files ALLOWED=^PyInit_)
endif()
