add_executable(peers peers.cpp)
target_link_libraries(peers PRIVATE cli)
