# libexec/cuweld-hook is what `cuweld COMMAND` puts in the environment: real-ld for GCC, and the hook.
# LD_PRELOAD names hook-$PLATFORM there, which each dynamic linker completes for its own processor.
set(hook_folder ${PROJECT_BINARY_DIR}/libexec/cuweld-hook)
file(MAKE_DIRECTORY ${hook_folder})
file(CREATE_LINK ../../bin/cuweld ${hook_folder}/real-ld SYMBOLIC)
set(hook_files)

# hook_platforms(FILE PLATFORM...) copies FILE under each name.
function(hook_platforms file)
  foreach(platform ${ARGN})
    add_custom_command(OUTPUT ${hook_folder}/hook-${platform} DEPENDS ${file} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E copy ${file} ${hook_folder}/hook-${platform})
    list(APPEND hook_files ${hook_folder}/hook-${platform})
  endforeach()
  set(hook_files ${hook_files} PARENT_SCOPE)
endfunction()

# empty_hook(BITS MACHINE PLATFORM...) gives these platforms a library that does nothing.
macro(empty_hook bits machine)
  set(empty ${PROJECT_BINARY_DIR}/runtime/empty-${machine})
  add_custom_command(OUTPUT ${empty}.so DEPENDS runtime/hook/empty.c VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -std=c17 -DBITS=${bits} -DMACHINE=${machine} -c ${PROJECT_SOURCE_DIR}/runtime/hook/empty.c -o ${empty}.o
    COMMAND ${CMAKE_OBJCOPY} -O binary -j .library ${empty}.o ${empty}.so)
  hook_platforms(${empty}.so ${ARGN})
endmacro()

set(hook ${PROJECT_BINARY_DIR}/runtime/hook.so)
add_custom_command(OUTPUT ${hook} DEPENDS runtime/hook/hook.c runtime/hook/hook.h VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -std=c17 -O2 -s -fPIC -shared -nostdlib -ffreestanding -fno-stack-protector
          -fvisibility=hidden -Wl,-z,initfirst,-z,defs -Wall -Wextra "$<IF:$<BOOL:${CUWELD_WERROR}>,-Werror,-Wno-error>"
          ${PROJECT_SOURCE_DIR}/runtime/hook/hook.c -o ${hook})
# Where a Makefile adds to LD_PRELOAD, make takes $P for a variable of its own. A shell that reads the
# value as a command does the same with $PLATFORM. These two are what remains of the name.
hook_platforms(${hook} LATFORM)
add_custom_command(OUTPUT ${hook_folder}/hook- DEPENDS ${hook} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy ${hook} ${hook_folder}/hook-)
list(APPEND hook_files ${hook_folder}/hook-)
set(x86_platforms x86_64 haswell xeon_phi)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  hook_platforms(${hook} aarch64)
  empty_hook(64 EM_X86_64 ${x86_platforms})
else()
  hook_platforms(${hook} ${x86_platforms})
  empty_hook(64 EM_AARCH64 aarch64)
endif()
empty_hook(32 EM_386 i586 i686)
empty_hook(32 EM_ARM v7l v8l)
# ccache hashes this file into the key of each compile that keeps its PTX.
file(CONFIGURE OUTPUT ${hook_folder}/kept-ptx.key CONTENT "cuweld keeps PTX, in version 1\n")
list(APPEND hook_files ${hook_folder}/kept-ptx.key)
add_custom_target(cuweld_hook DEPENDS ${hook_files})
add_dependencies(cuweld cuweld_hook)
install(FILES ${hook_files} DESTINATION libexec/cuweld-hook)
# A wheel cannot hold an empty folder.
file(CONFIGURE OUTPUT ${hook_folder}/ahead-of-libasan.so.d/README
     CONTENT "The hook's path leads through this folder, so that AddressSanitizer accepts it.\n")
install(DIRECTORY ${hook_folder}/ahead-of-libasan.so.d DESTINATION libexec/cuweld-hook)
