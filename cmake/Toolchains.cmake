# What other tools load: the CMake package, cuweld-nvcc, cuweld_mex.m and Bazel's rule.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK cuweld ${PROJECT_BINARY_DIR}/bin/cuweld-nvcc SYMBOLIC)

foreach(name cuweld_mex.m cuweld.bzl)
  configure_file(share/cuweld/${name} share/cuweld/${name} COPYONLY)
  install(FILES share/cuweld/${name} DESTINATION share/cuweld)
endforeach()

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/cuweld)
write_basic_package_version_file(${package}/cuweldConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${package}/cuweldConfigVersion.cmake DESTINATION lib/cmake/cuweld)
foreach(name cuweldConfig.cmake cuweldEnable.cmake)
  configure_file(cmake/package/${name} ${package}/${name} COPYONLY)
  install(FILES cmake/package/${name} DESTINATION lib/cmake/cuweld)
endforeach()

# A project that has cuweld as a subdirectory gets what find_package would give it.
add_executable(cuweld::cli ALIAS cuweld)
set_property(GLOBAL PROPERTY CUWELD_COMMAND ${PROJECT_BINARY_DIR}/bin/cuweld)
if(NOT cuweld_is_top_level)
  include(cmake/package/cuweldEnable.cmake)
  include(cmake/package/cuweldFft.cmake OPTIONAL)
endif()
