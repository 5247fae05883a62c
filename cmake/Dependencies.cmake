# The command starts twice for every link, so it takes its libraries as archives where the system
# has them: loading shared ones would triple its start-up time. Shared libraries take shared ones.
set(CUWELD_STATIC_DEPENDENCIES)
set(CUWELD_SHARED_DEPENDENCIES)
set(CUWELD_DEPENDENCY_HEADERS)
set(CUWELD_DEPENDENCY_PACKAGES)

macro(cuweld_dependency name header package)
  find_path(CUWELD_${name}_HEADERS ${header})
  find_library(CUWELD_${name}_SHARED ${name})
  find_library(CUWELD_${name}_STATIC NAMES lib${name}.a ${name})
  if(NOT CUWELD_${name}_HEADERS OR NOT CUWELD_${name}_SHARED)
    message(FATAL_ERROR "cuweld needs lib${name} and ${header} (on Debian: ${package})")
  endif()
  list(APPEND CUWELD_DEPENDENCY_HEADERS ${CUWELD_${name}_HEADERS})
  list(APPEND CUWELD_DEPENDENCY_PACKAGES ${package})
  list(APPEND CUWELD_SHARED_DEPENDENCIES ${CUWELD_${name}_SHARED})
  list(APPEND CUWELD_STATIC_DEPENDENCIES ${CUWELD_${name}_STATIC})
endmacro()

cuweld_dependency(dw elfutils/libdw.h libdw-dev)
cuweld_dependency(elf libelf.h libelf-dev)
cuweld_dependency(minizip minizip/unzip.h libminizip-dev)
cuweld_dependency(md sha2.h libmd-dev) # For the hashes in a wheel
cuweld_dependency(z zlib.h zlib1g-dev)
cuweld_dependency(zstd zstd.h libzstd-dev)
cuweld_dependency(lz4 lz4.h liblz4-dev)
cuweld_dependency(xxhash xxhash.h libxxhash-dev)
cuweld_dependency(jansson jansson.h libjansson-dev)
cuweld_dependency(csv csv.h libcsv-dev)

# libsupc++ has __cxa_demangle.
foreach(list CUWELD_STATIC_DEPENDENCIES CUWELD_SHARED_DEPENDENCIES)
  list(APPEND ${list} supc++ -Wl,--as-needed m pthread rt ${CMAKE_DL_LIBS})
endforeach()
