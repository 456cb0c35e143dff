add_library(offload_common STATIC front/plain_loops.cpp front/ranks.cpp front/record.cpp front/report.cpp
                                  front/report_json.cpp front/report_table.cpp front/settings.cpp)
front_code(offload_common)

add_library(offload_front OBJECT front/ledger.cpp front/process.cpp)
front_code(offload_front)

add_library(offload STATIC routing/broker.cpp routing/core_use.cpp engine/default_device.cpp engine/device_thread.cpp engine/exit_guard.cpp routing/overlap.cpp
                           run/pipeline.cpp run/placement.cpp run/residency.cpp routing/router.cpp engine/signal_handlers.cpp run/task_run.cpp
                           run/tiling.cpp routing/workload.cpp)
target_link_libraries(offload PUBLIC host_cache offload_common)

# The program may bring an older libstdc++ than ours.
add_library(offblas_engine MODULE engine/engine.cpp)
target_link_libraries(offblas_engine PRIVATE offload -static-libstdc++ -static-libgcc)
product_library(offblas_engine lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/engine/engine.map)

# Apart from the engine, since it joins the program's global scope, and would take the engine's libraries along.
add_library(offblas_exit_gate MODULE engine/exit_gate.cpp)
front_code(offblas_exit_gate)
product_library(offblas_exit_gate lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/engine/exit_gate.map)
target_compile_definitions(offload PRIVATE OFFBLAS_EXIT_GATE_FILE="$<TARGET_FILE_NAME:offblas_exit_gate>")
add_dependencies(offblas_engine offblas_exit_gate)
