add_executable(peers peers.cpp)
target_link_libraries(peers PRIVATE cli)

add_executable(grid fortran_call.cpp grid.cpp)
target_link_libraries(grid PRIVATE cli)
