damascene_add_module(training
  SOURCES arrays.cpp augmenter.cpp calibration_fit.cpp examples.cpp fitting.cpp held_out.cpp
    sample_pool.cpp trainer.cpp training.cpp training_set.cpp
  FILE_SOURCES folders.cpp
  CUDA_SOURCES training_cuda.cu
  EXPOSES bsds contours core damascene input learned network
  USES filesystem localcues regions text
  LINKS nlohmann_json::nlohmann_json)
target_compile_definitions(damascene_training PRIVATE DAMASCENE_VERSION="${PROJECT_VERSION}")
