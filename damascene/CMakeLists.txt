foreach(file IN LISTS DAMASCENE_EMBEDDED_MODELS)
  get_filename_component(name ${file} NAME_WE)
  string(MAKE_C_IDENTIFIER ${name} name)
  damascene_embed_bytes(${name}_bytes "${PROJECT_SOURCE_DIR}/models/${file}")
endforeach()

damascene_add_module(damascene
  SOURCES contours.cpp detection_plan.cpp detector.cpp detector_pool.cpp driver.cpp image_check.cpp
    map_table.cpp network_batch.cpp postprocessing.cpp scheduler.cpp size_choice.cpp
    waiting_driver.cpp
    methods/edges.cpp methods/gpb.cpp methods/learned.cpp methods/method_table.cpp
    methods/pixel_network.cpp
    model/installed_model.cpp
    model/model.cpp model/model_file.cpp model/model_table.cpp model/networks_file.cpp model/pixel_network_file.cpp
    model/safetensors.cpp model/transformer_file.cpp resampling/resampler.cpp
  CUDA_SOURCES damascene_cuda.cu
  EXPOSES core input learned localcues regions
  USES contours filesystem network spectral text
  LINKS nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(damascene_damascene PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")

# The large model lies beside whatever holds this module, or in share/damascene. A project that
# builds us in has neither, and a wheel's program finds it in the package.
damascene_link_files("${PROJECT_BINARY_DIR}" ${DAMASCENE_INSTALLED_MODELS})
damascene_link_files("${PROJECT_BINARY_DIR}/bin" ${DAMASCENE_INSTALLED_MODELS})
set(model_folder .)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(model_folder "${PROJECT_SOURCE_DIR}/models")
elseif(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  set(model_folder ../lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/damascene)
endif()
target_compile_definitions(damascene_damascene PRIVATE "DAMASCENE_MODEL_FOLDER=\"${model_folder}\""
  DAMASCENE_RESEARCH_MODELS=$<BOOL:${DAMASCENE_RESEARCH_MODELS}>)
