foreach(file details.safetensors learned.json objects.safetensors reference.json)
  get_filename_component(name ${file} NAME_WE)
  damascene_embed_bytes(${name}_bytes "${PROJECT_SOURCE_DIR}/models/${file}")
endforeach()

damascene_add_room(damascene
  SOURCES delivery.cpp detection_plan.cpp detector.cpp detector_pool.cpp driver.cpp lanes.cpp map_table.cpp
    model_file.cpp model_table.cpp methods/edges.cpp methods/gpb.cpp methods/learned.cpp
    methods/method_table.cpp methods/pixel_network.cpp size_choice.cpp
  EXPOSES core input regions
  USES canvas contours learned localcues network spectral
  LINKS nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
