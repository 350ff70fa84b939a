find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(matio REQUIRED IMPORTED_TARGET GLOBAL matio)

damascene_add_room(io
  SOURCES files.cpp files_2009.cpp mat_file.cpp npy_file.cpp read_image.cpp read_map.cpp
    text.cpp write_map.cpp
  PUBLIC damascene::core
  PRIVATE opencv_core opencv_imgcodecs PkgConfig::matio nlohmann_json::nlohmann_json)
