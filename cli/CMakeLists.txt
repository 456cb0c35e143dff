add_library(cli STATIC bench.cpp exercises.cpp info.cpp merge.cpp prepare.cpp problem.cpp resident.cpp search.cpp
                       timing.cpp trial.cpp tune.cpp worker.cpp)
target_link_libraries(cli PUBLIC offload opencl_driver CLI11::CLI11 ${CMAKE_DL_LIBS})
target_compile_options(cli PUBLIC -O1) # Nothing here is hot, and it halves the time to build.

add_executable(offblas-tool main.cpp)
target_link_libraries(offblas-tool PRIVATE cli)
set_target_properties(offblas-tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/offblas SKIP_BUILD_RPATH ON)
install(TARGETS offblas-tool DESTINATION lib/offblas)

add_executable(launcher books.cpp launcher.cpp relay.cpp run.cpp)
target_compile_options(launcher PRIVATE -O1)
target_link_libraries(launcher PRIVATE driver offload_common CLI11::CLI11 ${CMAKE_DL_LIBS})
set_target_properties(launcher PROPERTIES OUTPUT_NAME offblas RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(launcher offblas-tool)
install(TARGETS launcher DESTINATION bin)
