# libcuweld. Both libraries are made of one object: the entry points and all that they reach, with
# every other name made local, so that the static library adds only cuweld_* to a program.
set(cuweld_exports ${PROJECT_SOURCE_DIR}/src/jit/libcuweld.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cuweld_exports})
file(READ ${cuweld_exports} cuweld_roots)
string(REGEX MATCHALL "cuweld_[a-z_]+" cuweld_roots "${cuweld_roots}")
list(TRANSFORM cuweld_roots PREPEND --undefined=)

# The headers that NVRTC is given are embedded, since the static library has no folder of its own.
set(cuweld_standard ${PROJECT_SOURCE_DIR}/src/jit/standard_headers.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cuweld_standard})
file(READ ${cuweld_standard} cuweld_standard HEX)
string(REGEX REPLACE "(..)" "0x\\1," cuweld_standard "${cuweld_standard}")
file(CONFIGURE OUTPUT standard_headers.c CONTENT "const char cuweld_standard_headers[] = {${cuweld_standard}0};\n")
target_sources(cuweld_rooms PRIVATE ${PROJECT_BINARY_DIR}/standard_headers.c)

target_include_directories(cuweld_flags INTERFACE include)
target_compile_options(cuweld_rooms PRIVATE -fno-lto) # objcopy needs machine code
set(cuweld_object ${PROJECT_BINARY_DIR}/libcuweld.o)
set(cuweld_private zstd lz4 xxhash supc++ m pthread ${CMAKE_DL_LIBS})
set(cuweld_bundled)
option(CUWELD_BUNDLE "Put libcuweld's dependencies inside it, from position-independent archives" OFF)
if(CUWELD_BUNDLE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libsupc++.a
                  OUTPUT_VARIABLE cuweld_bundled OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND cuweld_bundled ${CUWELD_zstd_STATIC} ${CUWELD_lz4_STATIC} ${CUWELD_xxhash_STATIC})
  list(REMOVE_ITEM cuweld_private zstd lz4 xxhash supc++)
endif()
add_custom_command(OUTPUT ${cuweld_object} DEPENDS cuweld_rooms ${cuweld_exports} VERBATIM
  COMMAND ${CMAKE_LINKER} -r ${cuweld_roots} $<TARGET_FILE:cuweld_rooms> ${cuweld_bundled} -o ${cuweld_object}.all
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=cuweld_* ${cuweld_object}.all ${cuweld_object})
add_custom_target(cuweld_object DEPENDS ${cuweld_object})

add_library(cuweld_shared SHARED ${cuweld_object})
add_library(cuweld_static STATIC ${cuweld_object})
target_link_libraries(cuweld_shared PRIVATE ${CUWELD_SHARED_DEPENDENCIES} ${sanitizers})
target_link_libraries(cuweld_static INTERFACE ${cuweld_private} ${sanitizers})
target_link_options(cuweld_shared PRIVATE LINKER:--version-script=${cuweld_exports}
                    LINKER:--as-needed LINKER:--gc-sections)
set_target_properties(cuweld_shared PROPERTIES EXPORT_NAME cuweld VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${cuweld_exports})
foreach(library cuweld_shared cuweld_static)
  add_dependencies(${library} cuweld_object)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME cuweld LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>"
                        ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:include>)
endforeach()
add_library(cuweld::cuweld ALIAS cuweld_shared)
add_library(cuweld::cuweld_static ALIAS cuweld_static)

# A compiled Fortran module suits one compiler only, so the source is installed. A target that links
# cuweld::fortran compiles it.
add_library(cuweld_fortran INTERFACE)
target_sources(cuweld_fortran INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/cuweld.f90>
               $<INSTALL_INTERFACE:include/cuweld.f90>)
target_link_libraries(cuweld_fortran INTERFACE cuweld_shared)
set_target_properties(cuweld_fortran PROPERTIES EXPORT_NAME fortran)
add_library(cuweld::fortran ALIAS cuweld_fortran)

list(TRANSFORM cuweld_private PREPEND -l OUTPUT_VARIABLE cuweld_private_flags)
list(JOIN cuweld_private_flags " " cuweld_private_flags)
configure_file(cmake/cuweld.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/cuweld.pc @ONLY)
foreach(file cuweld.h cuweld.f90)
  configure_file(include/${file} ${PROJECT_BINARY_DIR}/include/${file} COPYONLY)
  install(FILES include/${file} DESTINATION include)
endforeach()
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/cuweld.pc DESTINATION lib/pkgconfig)
install(TARGETS cuweld_shared cuweld_static cuweld_fortran EXPORT cuweldTargets DESTINATION lib)
install(EXPORT cuweldTargets NAMESPACE cuweld:: DESTINATION lib/cmake/cuweld)

foreach(file cuweldFft.cmake pip.cmake)
  configure_file(cmake/package/${file} lib/cmake/cuweld/${file} COPYONLY)
  install(FILES cmake/package/${file} DESTINATION lib/cmake/cuweld)
endforeach()
if(cuweld_is_top_level)
  export(EXPORT cuweldTargets NAMESPACE cuweld::
         FILE ${PROJECT_BINARY_DIR}/lib/cmake/cuweld/cuweldTargets.cmake)
endif()
