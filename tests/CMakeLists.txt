# The programs that tests/run needs. Each file of unit/ is a cmocka program.
find_library(CUWELD_CMOCKA cmocka REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} ${source})
  target_link_libraries(unit_${name} cuweld_rooms ${CUWELD_STATIC_DEPENDENCIES} ${CUWELD_CMOCKA})
  set_target_properties(unit_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY unit)
endforeach()

# Each file of tools/ is a program that shell tests run, from $tools.
file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tool_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(tool_${name} ${source})
  target_link_libraries(tool_${name} cuweld_rooms ${CUWELD_STATIC_DEPENDENCIES})
  set_target_properties(tool_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY tools)
endforeach()

# It is loaded into programs under test, so it shares no code or sanitizer with cuweld.
add_library(standin MODULE support/standin.c)
target_compile_options(standin PRIVATE -std=c17 -Wall -Wextra $<$<BOOL:${CUWELD_WERROR}>:-Werror>)
target_compile_definitions(standin PRIVATE _GNU_SOURCE)
target_link_options(standin PRIVATE LINKER:-z,initfirst)
set_target_properties(standin PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY tools)
