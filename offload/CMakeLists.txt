add_library(offload_common STATIC front/plain_loops.cpp front/ranks.cpp front/record.cpp front/report.cpp
                                  front/report_json.cpp front/report_table.cpp front/settings.cpp)
front_code(offload_common)

add_library(offload_front OBJECT front/ledger.cpp front/process.cpp)
front_code(offload_front)

add_library(routing STATIC routing/beliefs.cpp routing/decide.cpp routing/observe.cpp)

add_library(
  offload STATIC
  engine/broker.cpp engine/cpu_speeds.cpp engine/crew.cpp engine/executor.cpp engine/experience.cpp engine/job_thread.cpp
  engine/kernel_store.cpp engine/session.cpp engine/supervisor.cpp engine/team.cpp
  run/block_run.cpp run/gauge.cpp run/halving.cpp run/known_stack.cpp run/known_steps.cpp run/known_task.cpp run/overlap.cpp
  run/pipeline.cpp run/placement.cpp run/residency.cpp run/sharing.cpp run/strand_run.cpp
  run/tall.cpp run/task_run.cpp run/tiling.cpp run/vetting.cpp run/whole_run.cpp run/workload.cpp)
target_link_libraries(offload PUBLIC host_cache offload_common routing ${CMAKE_DL_LIBS})

# The program may bring an older libstdc++ than ours, and the worker gets the program's search path.
add_library(offblas_engine MODULE engine/engine.cpp)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize) # A sanitizer must see each allocation.
  target_sources(offblas_engine PRIVATE engine/heap.cpp)
endif()
target_link_libraries(offblas_engine PRIVATE offload -static-libstdc++ -static-libgcc)
product_library(offblas_engine lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/engine/engine.map)

add_executable(offblas-worker worker/courtesy.cpp worker/foreman.cpp worker/main.cpp worker/warm_up.cpp)
target_link_libraries(offblas-worker PRIVATE host_cache opencl_driver offload_common -static-libstdc++ -static-libgcc)
set_target_properties(offblas-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/offblas SKIP_BUILD_RPATH ON)
install(TARGETS offblas-worker DESTINATION lib/offblas)
add_dependencies(offblas_engine offblas-worker)
