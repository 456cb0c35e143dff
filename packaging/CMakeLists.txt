# What an installation has beside the binaries, and the tarball and .deb made from it. No file names the prefix.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/offblas RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/docs/unseen.md DESTINATION share/doc/offblas/docs) # The report points to it.

configure_file(offblas.jl ${PROJECT_BINARY_DIR}/lib/offblas/offblas.jl COPYONLY)
install(FILES offblas.jl DESTINATION lib/offblas)

# The worker and the tool look for an OpenCL loader here before they take the system's.
if(OFFBLAS_LOADER_LICENCE)
  file(REAL_PATH ${OpenCL_LIBRARY} loader)
  install(FILES ${loader} DESTINATION lib/offblas/opencl RENAME libOpenCL.so.1)
  install(FILES ${OFFBLAS_LOADER_LICENCE} DESTINATION lib/offblas/opencl RENAME LICENSE)
  set_target_properties(offblas-worker offblas-tool PROPERTIES INSTALL_RPATH "$ORIGIN/opencl")
  set_target_properties(launcher PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/offblas/opencl")
  set_target_properties(offblas-worker offblas-tool launcher PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(offblas-tool PRIVATE -static-libstdc++ -static-libgcc)
  target_link_options(launcher PRIVATE -static-libstdc++ -static-libgcc)
endif()

configure_file(offblas.pc.in offblas.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/offblas.pc DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(offblasConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES offblasConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/offblasConfigVersion.cmake DESTINATION lib/cmake/offblas)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME offblas-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The offblas authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Large BLAS calls of unmodified programs run on a GPU, and the rest go to the\nBLAS that the program already had.")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Another BLAS takes the small calls, and outranks ours among the alternatives.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libblas3 | libblas.so.3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenblas0, opencl-icd")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
foreach(script postinst prerm postrm) # CPack's own postrm would run the host's ldconfig, even under dpkg --root.
  configure_file(alternative.sh ${script} @ONLY)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/${script})
endforeach()
include(CPack)
