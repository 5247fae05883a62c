# cuweld's other names, the man pages, completion, licences and the .deb.
option(CUWELD_INSTALL_LINKS "Install symbolic links to cuweld, and not small programs that run it" ON)
if(CUWELD_INSTALL_LINKS)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/libexec/cuweld DESTINATION libexec)
  install(FILES ${PROJECT_BINARY_DIR}/bin/cuweld-nvcc DESTINATION bin)
  install(FILES ${hook_folder}/real-ld DESTINATION libexec/cuweld-hook)
else()
  add_executable(cuweld_forward packaging/forward.c)
  target_link_libraries(cuweld_forward PRIVATE cuweld_flags)
  foreach(name ${cuweld_linker_names})
    install(PROGRAMS $<TARGET_FILE:cuweld_forward> DESTINATION libexec/cuweld RENAME ${name})
  endforeach()
  install(PROGRAMS $<TARGET_FILE:cuweld_forward> DESTINATION bin RENAME cuweld-nvcc)
  install(PROGRAMS $<TARGET_FILE:cuweld_forward> DESTINATION libexec/cuweld-hook RENAME real-ld)
endif()
set(CUWELD_CARRIED_LIBRARIES "" CACHE PATH "A folder with libzip and what it needs, to install with cuweld")
if(CUWELD_CARRIED_LIBRARIES)
  install(DIRECTORY ${CUWELD_CARRIED_LIBRARIES}/ DESTINATION lib/cuweld)
endif()
if(NOT cuweld_is_top_level)
  return()
endif()

# cuweld(1) is made from the command's --help, so the command must run here.
if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_SOURCE_DIR}/packaging/manual)
  set(pages ${PROJECT_BINARY_DIR}/share/man)
  add_custom_command(OUTPUT ${pages}/man1/cuweld.1 ${pages}/man3/libcuweld.3 VERBATIM
    DEPENDS cuweld include/cuweld.h ${manual}/generate ${manual}/cuweld.1.in ${manual}/libcuweld.3.in
    COMMAND sh ${manual}/generate $<TARGET_FILE:cuweld> ${pages})
  add_custom_target(cuweld_manual ALL DEPENDS ${pages}/man1/cuweld.1)
  install(DIRECTORY ${pages} DESTINATION share)
endif()

install(FILES packaging/completion/cuweld.bash DESTINATION share/bash-completion/completions
        RENAME cuweld)
# Debian's zsh reads only the second under /usr, and only the first under /usr/local.
foreach(folder site-functions vendor-completions)
  install(FILES packaging/completion/_cuweld DESTINATION share/zsh/${folder})
endforeach()

install(FILES LICENSE packaging/copyright DESTINATION share/doc/cuweld)
install(DIRECTORY docs/ DESTINATION share/doc/cuweld FILES_MATCHING PATTERN *.md)
foreach(package ${CUWELD_DEPENDENCY_PACKAGES})
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/cuweld/licenses
          RENAME ${package} OPTIONAL)
endforeach()
foreach(license Apache-2.0 GPL-2 GPL-3 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${license} DESTINATION share/doc/cuweld/licenses OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cuweld authors")
set(CPACK_PACKAGE_DESCRIPTION "Put cuweld in front of g++, gfortran or make, and it does the CUDA device link
for every host link under it. It uses a CUDA toolkit from NVIDIA, Debian, conda
or pip. The package also holds libcuweld, which links device code at run time.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
string(REPLACE .so. "" libzip_package "${CUWELD_LIBZIP}") # dpkg-shlibdeps cannot see a dlopen
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, ${libzip_package}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
# Any toolkit will do, so none is required. libcuweld.a needs the others.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "nvidia-cuda-toolkit, libelf-dev, zlib1g-dev, libzstd-dev, liblz4-dev, libxxhash-dev")
include(CPack)
