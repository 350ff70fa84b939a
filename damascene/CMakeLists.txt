foreach(file details.safetensors details_ranges.json learned.json objects.safetensors
    objects_ranges.json reference.json)
  get_filename_component(name ${file} NAME_WE)
  damascene_embed_bytes(${name}_bytes "${PROJECT_SOURCE_DIR}/models/${file}")
endforeach()

damascene_add_module(damascene
  SOURCES detection_plan.cpp detector.cpp detector_pool.cpp driver.cpp image_check.cpp
    map_table.cpp network_batch.cpp postprocessing.cpp scheduler.cpp size_choice.cpp
    waiting_driver.cpp
    methods/edges.cpp methods/gpb.cpp methods/learned.cpp methods/method_table.cpp
    methods/pixel_network.cpp
    model/model.cpp model/model_file.cpp model/model_table.cpp model/networks_file.cpp model/pixel_network_file.cpp
    model/safetensors.cpp model/transformer_file.cpp resampling/resampler.cpp
  CUDA_SOURCES damascene_cuda.cu
  EXPOSES core input learned localcues regions
  USES contours filesystem network spectral text
  LINKS nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(damascene_damascene PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
