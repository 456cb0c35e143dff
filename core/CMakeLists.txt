add_library(core STATIC compiler.cpp device.cpp elementwise.cpp gemm.cpp prepare.cpp product.cpp queue.cpp survey.cpp
                        triangular.cpp)
target_link_libraries(core PUBLIC kernels database OpenCL::OpenCL)
