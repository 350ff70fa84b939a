find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(matio REQUIRED IMPORTED_TARGET GLOBAL matio)

damascene_add_room(io
  SOURCES decode.cpp files.cpp files_2009.cpp geojson.cpp georeference.cpp mat_file.cpp npy_file.cpp
    pairing.cpp read_image.cpp read_map.cpp scored_files.cpp scribbles.cpp text.cpp write_map.cpp
  EXPOSES core
  USES regions
  LINKS opencv_core opencv_imgcodecs PkgConfig::matio nlohmann_json::nlohmann_json)

if(DAMASCENE_GDAL)
  pkg_check_modules(gdal IMPORTED_TARGET GLOBAL gdal>=3)
endif()
if(DAMASCENE_GDAL AND gdal_FOUND)
  target_sources(damascene_io PRIVATE gdal_files.cpp)
  target_link_libraries(damascene_io PRIVATE PkgConfig::gdal)
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=1>)
else()
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=0>)
endif()
