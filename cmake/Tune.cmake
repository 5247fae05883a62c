# libexec/cuweld-tune has the libraries that `cuweld tune` loads into the user's command. They get no
# sanitizer, since that command has none.
set(tune_folder ${PROJECT_BINARY_DIR}/libexec/cuweld-tune)
foreach(name timer redirect)
  add_library(cuweld_${name} MODULE runtime/tune/${name}.c)
  target_compile_options(cuweld_${name} PRIVATE -std=c17 -Wall -Wextra $<$<BOOL:${CUWELD_WERROR}>:-Werror>
                         "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
  target_compile_definitions(cuweld_${name} PRIVATE _GNU_SOURCE)
  target_link_options(cuweld_${name} PRIVATE LINKER:-z,defs,-z,nodelete)
  set_target_properties(cuweld_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY "$<1:${tune_folder}>")
  add_dependencies(cuweld cuweld_${name})
  install(TARGETS cuweld_${name} DESTINATION libexec/cuweld-tune)
endforeach()
target_link_libraries(cuweld_timer PRIVATE pthread ${CMAKE_DL_LIBS})
# ccache hashes this file into the key of each compile under --tuning.
file(CONFIGURE OUTPUT ${tune_folder}/kept-ptx.key CONTENT "cuweld keeps PTX with or without -dc, in version 1\n")
install(FILES ${tune_folder}/kept-ptx.key DESTINATION libexec/cuweld-tune)
