find_package(PkgConfig REQUIRED)
pkg_check_modules(matio REQUIRED IMPORTED_TARGET GLOBAL matio)
pkg_check_modules(decoders REQUIRED IMPORTED_TARGET GLOBAL ${DAMASCENE_DECODERS})

damascene_add_module(io
  SOURCES decoders/bmp.cpp decoders/colour_profile.cpp decoders/exif.cpp decoders/formats.cpp
    decoders/gdal_metadata.cpp decoders/jpeg.cpp decoders/png.cpp decoders/pnm.cpp
    decoders/tiff.cpp decoders/tiff_file.cpp decoders/tiff_pages.cpp decoders/tiff_samples.cpp
    decoders/webp.cpp decoders/xml.cpp
    file_source.cpp files.cpp files_2009.cpp frames.cpp geojson.cpp georeference.cpp mat_file.cpp
    npy_file.cpp page_writer.cpp pairing.cpp photo_encoders.cpp placement.cpp png_encoder.cpp
    raster_file.cpp
    read_image.cpp read_map.cpp read_mask.cpp reading_bytes.cpp region_table.cpp scored_files.cpp
    scribbles.cpp sidecars.cpp svg.cpp tiff_writer.cpp truth_listing.cpp vectors.cpp
    world_file.cpp write_map.cpp
  EXPOSES core damascene input regions
  USES filesystem text
  LINKS PkgConfig::decoders PkgConfig::matio
    nlohmann_json::nlohmann_json)
target_include_directories(damascene_io PRIVATE .)

if(DAMASCENE_GDAL)
  pkg_check_modules(gdal IMPORTED_TARGET GLOBAL gdal>=3.2)
endif()
if(DAMASCENE_GDAL AND gdal_FOUND)
  target_sources(damascene_io PRIVATE
    decoders/gdal.cpp gdal_geopackage.cpp gdal_georeference.cpp gdal_scope.cpp gdal_systems.cpp
    gdal_vectors.cpp gdal_writer.cpp)
  target_link_libraries(damascene_io PRIVATE PkgConfig::gdal)
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=1>)
else()
  target_sources(damascene_io PRIVATE no_vectors.cpp)
  target_compile_definitions(damascene_io PUBLIC $<BUILD_INTERFACE:DAMASCENE_WITH_GDAL=0>)
endif()
