# What a user's program may link: it knows nothing of OpenCL.
add_library(driver STATIC choice.cpp remote/compiler_crashes.cpp remote/compilers.cpp remote/letters.cpp remote/protocol.cpp
                          remote/proxy.cpp remote/spawn.cpp remote/worker_process.cpp)
target_link_libraries(driver PUBLIC database Threads::Threads)

add_library(opencl_driver STATIC opencl/compiler.cpp opencl/grown_memory.cpp opencl/opencl_driver.cpp opencl/survey.cpp remote/server.cpp
                                 remote/sharers.cpp)
target_link_libraries(opencl_driver PUBLIC driver OpenCL::OpenCL ${CMAKE_DL_LIBS})
