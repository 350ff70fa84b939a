damascene_embed(reference_model "${PROJECT_SOURCE_DIR}/models/reference.json")
damascene_embed(learned_model "${PROJECT_SOURCE_DIR}/models/learned.json")

damascene_add_room(damascene
  SOURCES delivery.cpp detection_plan.cpp detector.cpp detector_pool.cpp driver.cpp map_table.cpp
    model_file.cpp model_table.cpp methods/edges.cpp methods/gpb.cpp methods/learned.cpp
    methods/method_table.cpp
  EXPOSES core regions
  USES canvas contours learned localcues network spectral
  LINKS nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
