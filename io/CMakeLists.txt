find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(matio REQUIRED IMPORTED_TARGET GLOBAL matio)

damascene_add_room(io
  SOURCES complaints.cpp file_source.cpp files.cpp files_2009.cpp formats.cpp frames.cpp
    geojson.cpp georeference.cpp headers.cpp mat_file.cpp npy_file.cpp opencv_decoders.cpp opencv_tiff.cpp
    pairing.cpp pixels.cpp raster_file.cpp read_image.cpp read_map.cpp region_table.cpp
    scored_files.cpp scribbles.cpp svg.cpp tiff_directory.cpp vectors.cpp write_map.cpp
  EXPOSES core regions
  LINKS opencv_core opencv_imgcodecs PkgConfig::matio nlohmann_json::nlohmann_json)

if(DAMASCENE_GDAL)
  pkg_check_modules(gdal IMPORTED_TARGET GLOBAL gdal>=3.2)
endif()
if(DAMASCENE_GDAL AND gdal_FOUND)
  target_sources(damascene_io PRIVATE
    gdal_geopackage.cpp gdal_georeference.cpp gdal_reader.cpp gdal_scope.cpp gdal_vectors.cpp
    gdal_writer.cpp)
  target_link_libraries(damascene_io PRIVATE PkgConfig::gdal)
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=1>)
else()
  target_sources(damascene_io PRIVATE no_vectors.cpp)
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=0>)
endif()
