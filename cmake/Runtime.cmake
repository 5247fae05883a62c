# Each runtime/NAME.c goes into users' programs. It is compiled here, with fixed flags, and embedded
# in cuweld as the bytes from cuweld_runtime_NAME to cuweld_runtime_NAME_end.
file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.c)
file(GLOB runtime_headers CONFIGURE_DEPENDS runtime/*.h)
set(runtime_folder ${PROJECT_BINARY_DIR}/runtime)
foreach(source ${runtime_sources})
  get_filename_component(name ${source} NAME_WE)
  set(object ${runtime_folder}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} ${runtime_headers} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -std=c17 -O2 -g0 -fPIC -fno-stack-protector -D_GNU_SOURCE
            -U_FORTIFY_SOURCE -Wall -Wextra "$<IF:$<BOOL:${CUWELD_WERROR}>,-Werror,-Wno-error>"
            -c ${source} -o ${object})
  set(embedding ${runtime_folder}/embed_${name}.c)
  file(CONFIGURE OUTPUT ${embedding} @ONLY CONTENT [[
__asm__(".pushsection .rodata.cuweld_runtime_@name@, \"a\"\n.balign 8\n"
        ".globl cuweld_runtime_@name@, cuweld_runtime_@name@_end\n"
        ".hidden cuweld_runtime_@name@, cuweld_runtime_@name@_end\n"
        "cuweld_runtime_@name@: .incbin \"@object@\"\n"
        "cuweld_runtime_@name@_end:\n.popsection");
]])
  set_source_files_properties(${embedding} PROPERTIES OBJECT_DEPENDS ${object} COMPILE_OPTIONS -fno-lto)
  target_sources(cuweld_rooms PRIVATE ${embedding})
endforeach()
