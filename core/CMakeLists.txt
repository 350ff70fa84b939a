damascene_add_module(core
  SOURCES array.cpp checks.cpp context.cpp cpu_executor.cpp cuda_status.cpp executor.cpp
    instruction_set.cpp interruption.cpp launch_plan.cpp machine_limits.cpp parallel.cpp
    stage_timer.cpp thread_pool.cpp
  CUDA_SOURCES core_kernels.cu cuda_check.cpp cuda_executor.cpp cuda_graph.cpp cuda_probe.cpp
    cuda_ranking.cpp
  LINKS Threads::Threads ${CMAKE_DL_LIBS})

if(DAMASCENE_WITH_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  target_compile_definitions(damascene_core PRIVATE "DAMASCENE_ARCHITECTURES=\"${architectures}\"")
endif()
