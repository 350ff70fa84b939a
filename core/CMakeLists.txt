damascene_add_room(core
  SOURCES array.cpp checks.cpp context.cpp cpu_executor.cpp cuda_status.cpp executor.cpp
    file_bytes.cpp instruction_set.cpp interruption.cpp launch_plan.cpp machine_limits.cpp origin.cpp
    parallel.cpp pending_file.cpp stage_timer.cpp team.cpp text.cpp
  CUDA_SOURCES cuda_check.cpp cuda_executor.cpp cuda_probe.cpp cuda_ranking.cpp core_kernels.cu
    kernel_chain.cpp
  LINKS nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

if(DAMASCENE_WITH_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  target_compile_definitions(damascene_core PRIVATE "DAMASCENE_ARCHITECTURES=\"${architectures}\"")
endif()
