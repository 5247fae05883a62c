# A toolchain file that builds cuweld for aarch64 on another processor. CUWELD_AARCH64_ROOT names a
# folder with the arm64 builds of its libraries, where they are not installed beside the system's own.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CUWELD_AARCH64_ROOT)
if(CUWELD_AARCH64_ROOT)
  set(CMAKE_SYSROOT ${CUWELD_AARCH64_ROOT})
  set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
  set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
endif()
