add_executable(unit_test channel_test.cpp copy_pool_test.cpp database_test.cpp launches_test.cpp machine_test.cpp offload_test.cpp
                         outline_test.cpp rehearsal_test.cpp shipped_parameters_test.cpp tuner_test.cpp)
target_link_libraries(unit_test PRIVATE cli GTest::gmock GTest::gtest_main)
offblas_test(unit.host_code COMMAND unit_test --gtest_filter=-Every/ShippedParameters.*)
# Hundreds of compilations, which PoCL does much faster if it need not vectorise across work-items.
offblas_test(unit.shipped_parameters COMMAND unit_test --gtest_filter=Every/ShippedParameters.*
             ENVIRONMENT POCL_WORK_GROUP_METHOD=loops CONFIGURATIONS long)
