add_executable(routing_test decide_test.cpp replay_test.cpp simulation.cpp)
target_compile_definitions(routing_test PRIVATE TRACES="${CMAKE_CURRENT_SOURCE_DIR}/traces")
target_link_libraries(routing_test PRIVATE routing GTest::gtest_main)
offblas_test(routing.decisions_and_replays COMMAND routing_test)
