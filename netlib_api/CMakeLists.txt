add_library(netlib_api OBJECT binding.cpp control.cpp cpu_blas.cpp dispatch.cpp exports.cpp extension_gate.cpp faults.cpp
                              in_place.cpp libraries.cpp loaded_object.cpp rebinding.cpp signatures.cpp stopwatch.cpp version.cpp)
add_library(offblas SHARED lapack/call.cpp lapack/conversion.cpp lapack/exports.cpp lapack/pencil_call.cpp
                           lapack/remainder.cpp lapack/schur_call.cpp
                           numpy/describe.cpp numpy/loop_call.cpp numpy/loops.cpp numpy/takeover.cpp preload.cpp)
add_library(blas SHARED auxiliary.cpp rotations.cpp thread_controls.cpp)
set_target_properties(blas PROPERTIES SOVERSION 3)
product_library(offblas lib ${CMAKE_CURRENT_SOURCE_DIR}/preload.map)
product_library(blas lib/offblas ${CMAKE_CURRENT_SOURCE_DIR}/libblas.map)

front_code(netlib_api)
set_source_files_properties(exports.cpp lapack/exports.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Each is long enough.
set_source_files_properties(control.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)
foreach(front offblas blas)
  front_code(${front})
  target_link_libraries(${front} PRIVATE netlib_api offload_front offload_common ${CMAKE_DL_LIBS} Threads::Threads -static-libgcc)
  add_dependencies(${front} offblas_engine)
endforeach()
