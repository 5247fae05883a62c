# The programs that tests/run needs. Each file of unit/ is a cmocka program.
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

# The tool `ptx` again, with its own build of the optimiser, in which safety rules can be switched off.
# Its inputs are tiny, so it is compiled for a quick build.
file(GLOB optimizer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/optimize/*.c)
add_executable(tool_ptx_switchable tools/ptx.c optimize/support/rule_switch.c ${optimizer_sources})
target_compile_definitions(tool_ptx_switchable PRIVATE CUWELD_SWITCHABLE_RULES)
target_compile_options(tool_ptx_switchable PRIVATE -O0)
target_link_libraries(tool_ptx_switchable cuweld_rooms ${CUWELD_STATIC_DEPENDENCIES})
set_target_properties(tool_ptx_switchable PROPERTIES OUTPUT_NAME ptx-switchable RUNTIME_OUTPUT_DIRECTORY tools)

# It is loaded into programs under test, so it shares no code or sanitizer with cuweld.
add_library(standin MODULE support/standin.c)
target_compile_options(standin PRIVATE -std=c17 -Wall -Wextra $<$<BOOL:${CUWELD_WERROR}>:-Werror>)
target_compile_definitions(standin PRIVATE _GNU_SOURCE)
target_link_libraries(standin PRIVATE zstd lz4)
target_link_options(standin PRIVATE LINKER:-z,initfirst)
set_target_properties(standin PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY tools)

# The same holds for the mock of a GPU, which has the driver's name.
add_library(mock_gpu MODULE support/mock_gpu.c)
target_compile_options(mock_gpu PRIVATE -std=c17 -Wall -Wextra $<$<BOOL:${CUWELD_WERROR}>:-Werror>)
target_compile_definitions(mock_gpu PRIVATE _GNU_SOURCE)
target_link_libraries(mock_gpu PRIVATE zstd lz4 ${CMAKE_DL_LIBS})
set_target_properties(mock_gpu PROPERTIES C_VISIBILITY_PRESET default OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY tools/mock-gpu)

# Each file of fuzz/ is a fuzz target. scripts/fuzz builds them for libFuzzer; else mutate.c drives them.
add_library(fuzz_support OBJECT support/fuzz.c)
target_link_libraries(fuzz_support PUBLIC cuweld_rooms ${CUWELD_STATIC_DEPENDENCIES})
target_link_options(fuzz_support INTERFACE LINKER:--wrap=open,--wrap=file_map,--wrap=file_release)
if(CUWELD_LIBFUZZER)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE support/mutate.c)
endif()
add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} fuzz_support)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY fuzz)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
