# The command starts twice for every link, so it takes its libraries as archives where the system
# has them: loading shared ones would triple its start-up time. Shared libraries take shared ones.
set(CUWELD_STATIC_DEPENDENCIES)
set(CUWELD_SHARED_DEPENDENCIES)
set(CUWELD_DEPENDENCY_HEADERS)
set(CUWELD_DEPENDENCY_PACKAGES)
set(missing_files)
set(missing_packages)

macro(cuweld_dependency name header package)
  find_path(CUWELD_${name}_HEADERS ${header})
  find_library(CUWELD_${name}_SHARED ${name})
  find_library(CUWELD_${name}_STATIC NAMES lib${name}.a ${name})
  if(NOT CUWELD_${name}_HEADERS OR NOT CUWELD_${name}_SHARED)
    string(APPEND missing_files "  lib${name} with ${header}\n")
    string(APPEND missing_packages " ${package}")
  endif()
  list(APPEND CUWELD_DEPENDENCY_HEADERS ${CUWELD_${name}_HEADERS})
  list(APPEND CUWELD_DEPENDENCY_PACKAGES ${package})
  list(APPEND CUWELD_SHARED_DEPENDENCIES ${CUWELD_${name}_SHARED})
  list(APPEND CUWELD_STATIC_DEPENDENCIES ${CUWELD_${name}_STATIC})
endmacro()

cuweld_dependency(dw elfutils/libdw.h libdw-dev)
cuweld_dependency(elf libelf.h libelf-dev)
cuweld_dependency(b2 blake2.h libb2-dev) # Before libarchive, which has functions of the same names
cuweld_dependency(archive archive.h libarchive-dev)
cuweld_dependency(lzma lzma.h liblzma-dev) # For libarchive, as is the next
cuweld_dependency(bz2 bzlib.h libbz2-dev)
cuweld_dependency(nettle nettle/nettle-meta.h nettle-dev) # For the hashes in a wheel
cuweld_dependency(zip zip.h libzip-dev)
cuweld_dependency(z zlib.h zlib1g-dev)
cuweld_dependency(zstd zstd.h libzstd-dev)
cuweld_dependency(lz4 lz4.h liblz4-dev)
cuweld_dependency(xxhash xxhash.h libxxhash-dev)
cuweld_dependency(jansson jansson.h libjansson-dev)
cuweld_dependency(csv csv.h libcsv-dev)
if(CUWELD_BUILD_TESTS)
  find_library(CUWELD_CMOCKA cmocka)
  if(NOT CUWELD_CMOCKA)
    string(APPEND missing_files "  libcmocka with cmocka.h, for the tests\n")
    string(APPEND missing_packages " libcmocka-dev")
  endif()
endif()
if(missing_packages)
  message(FATAL_ERROR "cuweld needs these development packages:\n${missing_files}"
                      "On Debian or Ubuntu, this installs them:\n  sudo apt-get install${missing_packages}\n")
endif()

# Distributions have libzip only as a shared library, which loads OpenSSL. So the command opens it
# when it meets a zip, by its soname. The manylinux wheel carries a copy, in lib/cuweld.
list(REMOVE_ITEM CUWELD_SHARED_DEPENDENCIES ${CUWELD_zip_SHARED})
list(REMOVE_ITEM CUWELD_STATIC_DEPENDENCIES ${CUWELD_zip_STATIC})
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${CUWELD_zip_SHARED} OUTPUT_VARIABLE CUWELD_LIBZIP)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" CUWELD_LIBZIP "${CUWELD_LIBZIP}")
set_source_files_properties(src/package/libzip.c PROPERTIES COMPILE_DEFINITIONS LIBZIP_SONAME="${CUWELD_LIBZIP}")

# libsupc++ has __cxa_demangle.
foreach(list CUWELD_STATIC_DEPENDENCIES CUWELD_SHARED_DEPENDENCIES)
  list(APPEND ${list} supc++ -Wl,--as-needed m pthread rt ${CMAKE_DL_LIBS})
endforeach()
