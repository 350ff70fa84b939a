damascene_add_room(learned
  SOURCES learned_cue.cpp learned_pb.cpp networks_file.cpp pixel_network_file.cpp safetensors.cpp
  CUDA_SOURCES learned_cuda.cu
  EXPOSES core localcues
  USES contours network
  LINKS nlohmann_json::nlohmann_json)
