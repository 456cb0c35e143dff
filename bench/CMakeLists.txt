add_executable(peers peers.cpp)
target_link_libraries(peers PRIVATE cli)

add_executable(grid fortran_call.cpp grid.cpp)
target_link_libraries(grid PRIVATE cli)

add_library(recorder MODULE recorder.cpp)
target_link_libraries(recorder PRIVATE offload -static-libstdc++)

add_executable(projection projection.cpp)
target_link_libraries(projection PRIVATE offload)
