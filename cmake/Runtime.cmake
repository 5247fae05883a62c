# The objects that go into users' programs are compiled here, with fixed flags, and embedded in cuweld
# as the table cuweld_templates of src/link/templates.c. Each processor that has a compiler gets a set.
file(GLOB runtime_headers CONFIGURE_DEPENDS runtime/*.h)
set(runtime_folder ${PROJECT_BINARY_DIR}/runtime)
set(runtime_objects)
set(runtime_bytes)
set(runtime_rows)

# Sets runtime_compiler. A cross compiler counts only if the headers of its C library are there too.
function(find_runtime_compiler processor)
  set(runtime_compiler ${CMAKE_C_COMPILER} PARENT_SCOPE)
  if(processor STREQUAL CMAKE_SYSTEM_PROCESSOR)
    return()
  endif()
  find_program(CUWELD_CC_${processor} NAMES ${processor}-linux-gnu-gcc ${processor}-conda-linux-gnu-gcc
               DOC "The C compiler of the code that cuweld puts into ${processor} programs, or OFF")
  set(failed TRUE)
  if(CUWELD_CC_${processor})
    execute_process(COMMAND ${CUWELD_CC_${processor}} -D_GNU_SOURCE -fsyntax-only ${PROJECT_SOURCE_DIR}/runtime/process.c
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  endif()
  if(failed)
    message(STATUS "No C compiler for ${processor} (CUWELD_CC_${processor}): cuweld will not link device code for it")
    set(runtime_compiler "" PARENT_SCOPE)
  else()
    set(runtime_compiler ${CUWELD_CC_${processor}} PARENT_SCOPE)
  endif()
endfunction()

# The code is fit for the control-flow marks of the Processor type in src/elf/elf.h.
set(runtime_protection_x86_64 -fcf-protection=full)
set(runtime_protection_aarch64 -mbranch-protection=standard)

# runtime_object(PROCESSOR NAME SOURCE...)
function(runtime_object processor name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/runtime/ OUTPUT_VARIABLE sources)
  set(object ${runtime_folder}/${processor}-${name}.o)
  set(label cuweld_${processor}_${name})
  add_custom_command(OUTPUT ${object} DEPENDS ${sources} ${runtime_headers} VERBATIM
    COMMAND ${runtime_compiler} -std=c17 -Os -g0 -fPIC -fno-plt -fno-stack-protector -D_GNU_SOURCE
            -fno-asynchronous-unwind-tables -fno-unwind-tables -U_FORTIFY_SOURCE -Wall -Wextra "$<IF:$<BOOL:${CUWELD_WERROR}>,-Werror,-Wno-error>"
            ${runtime_protection_${processor}} -r -nostdlib -Wl,--discard-all ${sources} -o ${object})
  set(runtime_objects ${runtime_objects} ${object} PARENT_SCOPE)
  set(runtime_bytes "${runtime_bytes}EMBED(${label}, \"${object}\")\n" PARENT_SCOPE)
  set(runtime_rows "${runtime_rows}  {\"${processor}\", \"${name}\", ${label}, ${label}_end},\n" PARENT_SCOPE)
endfunction()

set(sharing register.c start.c bind.c process.c defer.c foreign.c)
foreach(processor x86_64 aarch64)
  find_runtime_compiler(${processor})
  if(runtime_compiler)
    runtime_object(${processor} alone register.c alone.c)
    runtime_object(${processor} share ${sharing})
    runtime_object(${processor} join ${sharing} join.c refuse.c)
    runtime_object(${processor} offload offload.c)
    runtime_object(${processor} guard guard.c)
  endif()
endforeach()

set(embedding ${runtime_folder}/templates.c)
configure_file(${CMAKE_CURRENT_LIST_DIR}/templates.c.in ${embedding} @ONLY)
set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS "${runtime_objects}" COMPILE_OPTIONS -fno-lto)
target_sources(cuweld_rooms PRIVATE ${embedding})
