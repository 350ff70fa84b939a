damascene_embed(reference_model "${PROJECT_SOURCE_DIR}/models/reference.json")

damascene_add_room(damascene
  SOURCES canvas.cpp detector.cpp global_cue.cpp model.cpp plan.cpp run.cpp
  CUDA_SOURCES detector_cuda.cu
  PUBLIC damascene::core damascene::regions
  PRIVATE damascene::contours damascene::localcues damascene::spectral nlohmann_json::nlohmann_json)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
