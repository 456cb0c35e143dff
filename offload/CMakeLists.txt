add_library(offload_common STATIC plain_loops.cpp ranks.cpp settings.cpp)
front_code(offload_common)

add_library(offload_front OBJECT process.cpp report.cpp)
front_code(offload_front)

add_library(offload STATIC broker.cpp core_use.cpp default_device.cpp device_thread.cpp exit_guard.cpp overlap.cpp
                           pipeline.cpp placement.cpp residency.cpp router.cpp signal_handlers.cpp task_run.cpp
                           tiling.cpp workload.cpp)
target_link_libraries(offload PUBLIC host_cache offload_common)

# The program may bring an older libstdc++ than ours.
add_library(offblas_engine MODULE engine.cpp)
target_link_libraries(offblas_engine PRIVATE offload -static-libstdc++ -static-libgcc)
product_library(offblas_engine lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/engine.map)

# Apart from the engine, since it joins the program's global scope, and would take the engine's libraries along.
add_library(offblas_exit_gate MODULE exit_gate.cpp)
front_code(offblas_exit_gate)
product_library(offblas_exit_gate lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/exit_gate.map)
target_compile_definitions(offload PRIVATE OFFBLAS_EXIT_GATE_FILE="$<TARGET_FILE_NAME:offblas_exit_gate>")
add_dependencies(offblas_engine offblas_exit_gate)
