# Only the program trains, so this is no part of the installed libraries.
damascene_add_room(training
  SOURCES calibration.cpp examples.cpp networks.cpp training.cpp training_set.cpp truth.cpp views.cpp
  CUDA_SOURCES training_cuda.cu
  PUBLIC damascene::bsds damascene::damascene damascene::io
  PRIVATE damascene::learning damascene::localcues nlohmann_json::nlohmann_json)
damascene_compile_as_one(damascene_training)
