# The file that find_package(cuweld) reads. It defines the target cuweld::cli and the function
# cuweld_enable and, where those are installed, libcuweld's target and the functions for FFTs.
get_filename_component(cuweld_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(cuweld_EXECUTABLE "${cuweld_PREFIX}/bin/cuweld")
if(NOT EXISTS "${cuweld_EXECUTABLE}")
  set(cuweld_FOUND FALSE)
  set(cuweld_NOT_FOUND_MESSAGE "${cuweld_EXECUTABLE} is missing")
  return()
endif()

if(NOT TARGET cuweld::cli)
  add_executable(cuweld::cli IMPORTED GLOBAL)
  set_target_properties(cuweld::cli PROPERTIES IMPORTED_LOCATION "${cuweld_EXECUTABLE}")
  set_property(GLOBAL PROPERTY CUWELD_COMMAND "${cuweld_EXECUTABLE}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/cuweldEnable.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cuweldTargets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/cuweldFft.cmake" OPTIONAL)
