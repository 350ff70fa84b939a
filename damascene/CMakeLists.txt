damascene_embed(reference_model "${PROJECT_SOURCE_DIR}/models/reference.json")
damascene_embed(learned_model "${PROJECT_SOURCE_DIR}/models/learned.json")

damascene_add_room(damascene
  SOURCES canvas.cpp detector.cpp global_cue.cpp learned_stages.cpp model.cpp networks_file.cpp
    plan.cpp run.cpp run_learned.cpp
  CUDA_SOURCES detector_cuda.cu
  PUBLIC damascene::core damascene::regions
  PRIVATE damascene::contours damascene::learning damascene::localcues damascene::spectral
    nlohmann_json::nlohmann_json)
target_include_directories(damascene_damascene PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
