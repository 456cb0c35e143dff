add_executable(routines_test batch_test.cpp builder.cpp call.cpp extremes_test.cpp oracles.cpp property_test.cpp
                             recipes.cpp rotations_test.cpp unread_test.cpp)
target_compile_options(routines_test PRIVATE -O2) # It fills and compares large arrays.
target_link_libraries(routines_test PRIVATE GTest::gtest_main ${CMAKE_DL_LIBS})

set(libblas TESTED_BLAS=$<TARGET_FILE:blas> OFFBLAS_REPORT=/dev/null)
set(preload TESTED_BLAS=$<TARGET_FILE:offblas> OFFBLAS_REPORT=/dev/null)

# The usual run has some of the large cases go through the staging threads, and the others under the cap.
offblas_test(routines.on_the_device COMMAND routines_test --gtest_filter=-Unread.*:*PastSeveralTiles*
             ENVIRONMENT ${libblas} OFFBLAS_MODE=device)
offblas_test(routines.large_ones_on_the_device COMMAND routines_test --gtest_filter=*PastSeveralTiles*
             ENVIRONMENT ${libblas} OFFBLAS_MODE=device CONFIGURATIONS long)

# The preload has every naming flavour. The cap is under a quarter of the large cases' operands.
set(capped ${preload} OFFBLAS_MODE=device OFFBLAS_MEMORY=256K XDG_CONFIG_HOME=${PROJECT_SOURCE_DIR}/test/configs/small_chunks)
set(large_in_s_and_z *PastSeveralTiles/s*:*PastSeveralTiles/z*)
offblas_test(routines.in_every_flavour_under_a_memory_cap
             COMMAND routines_test --gtest_filter=-Rot*:*Tiny*:Unread.*:${large_in_s_and_z} ENVIRONMENT ${capped})
offblas_test(routines.the_rest_under_a_memory_cap COMMAND routines_test --gtest_filter=${large_in_s_and_z}
             ENVIRONMENT ${capped} CONFIGURATIONS long)

# PoCL's own entry has no staging threads, and most pieces under the cap are too small to get them.
set(staged ${libblas} OFFBLAS_MODE=device XDG_CONFIG_HOME=${PROJECT_SOURCE_DIR}/test/configs/small_chunks)
offblas_test(routines.through_the_staging_threads COMMAND routines_test --gtest_filter=${large_in_s_and_z} ENVIRONMENT ${staged})
offblas_test(routines.the_rest_through_the_staging_threads
             COMMAND routines_test --gtest_filter=*PastSeveralTiles*-${large_in_s_and_z} ENVIRONMENT ${staged} CONFIGURATIONS long)

# libm has no BLAS routine, which leaves the plain loops.
set(no_blas ${libblas} OFFBLAS_MODE=cpu OFFBLAS_CPU_BLAS=libm.so.6)
offblas_test(routines.by_the_plain_loops COMMAND routines_test --gtest_filter=-*PastSeveralTiles* ENVIRONMENT ${no_blas})
offblas_test(routines.large_ones_by_the_plain_loops COMMAND routines_test --gtest_filter=*PastSeveralTiles*
             ENVIRONMENT ${no_blas} CONFIGURATIONS long)

# Without a report, as users run it, small calls take short cuts. OpenBLAS reads more than the reference does.
foreach(front blas offblas)
  foreach(mode auto device)
    offblas_test(routines.unread_arguments_of_lib${front}_in_${mode} COMMAND routines_test --gtest_filter=Unread.*
                 ENVIRONMENT TESTED_BLAS=$<TARGET_FILE:${front}> OFFBLAS_MODE=${mode} OFFBLAS_CPU_BLAS=${REFERENCE_BLAS})
  endforeach()
endforeach()

# On a GPU that has another main loop, this tests the portable one too.
offblas_test(routines.on_the_portable_main_loop COMMAND routines_test --gtest_filter=*/?gemm:*/s?gemm
             ENVIRONMENT ${libblas} OFFBLAS_MODE=device XDG_CONFIG_HOME=${PROJECT_SOURCE_DIR}/test/configs/portable)

python_test(routines.emulation test_emulation.py)
offblas_test(routines.level_3_emulated COMMAND routines_test --gtest_filter=*/d??mm:*/z??mm:*/?trsm:*/d??r*k:*/z??r*k
             ENVIRONMENT ${libblas} OFFBLAS_MODE=device OFFBLAS_FP64=emulated CONFIGURATIONS long)

# PoCL runs a work-group's items in turn, which hides races. The simulator does not, and as a GPU of no known
# vendor it gets the global default's parameters, which use local memory. It only prints what it finds.
# The routines of s, z and h take the kernels through all of their code: real, complex and 16-bit.
python_test_in_two(routines.under_oclgrind routines.the_rest_under_oclgrind test_oclgrind.py "not z-")

# Two tests that start together from an empty cache each compile every kernel. The simulator and the plain loops
# share none, so they run beside the test that fills the cache.
set_tests_properties(routines.under_oclgrind routines.by_the_plain_loops PROPERTIES COST 1000)
set_tests_properties(routines.on_the_device PROPERTIES COST 2000)
