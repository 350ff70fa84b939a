# Debian ships OpenCV's own CMake files only with all of its modules, and with Qt and VTK.

find_path(OpenCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4)
foreach(part IN LISTS OpenCV_FIND_COMPONENTS)
  find_library(OpenCV_${part}_LIBRARY opencv_${part})
  if(OpenCV_${part}_LIBRARY)
    set(OpenCV_${part}_FOUND TRUE)
  endif()
  if(OpenCV_${part}_FOUND AND NOT TARGET opencv_${part})
    add_library(opencv_${part} SHARED IMPORTED)
    set_target_properties(opencv_${part} PROPERTIES IMPORTED_LOCATION "${OpenCV_${part}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${OpenCV_INCLUDE_DIR}")
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OpenCV REQUIRED_VARS OpenCV_INCLUDE_DIR HANDLE_COMPONENTS)
