add_library(core STATIC choice.cpp cholesky.cpp compiler.cpp device.cpp elementwise.cpp gemm.cpp inverse.cpp lapack.cpp lu.cpp panel.cpp
                        prepare.cpp product.cpp qr.cpp queue.cpp survey.cpp triangular.cpp)
target_link_libraries(core PUBLIC kernels database OpenCL::OpenCL)
