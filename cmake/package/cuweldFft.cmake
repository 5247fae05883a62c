# cuweld_add_fft_database(TARGET CSV [ARCHITECTURES ARCH...])
#
# Runs `cuweld fft` when TARGET is built, puts its headers on TARGET's include path, and links its
# code into TARGET, or into whatever links TARGET if that is a static or object library.
#
# cuweld_add_device_code(TARGET [FILE...])
#
# Links these files of LTO-IR in the same way. Both functions compile TARGET's CUDA sources to
# LTO-IR too, so that the code is inlined.

# This block runs only when the build executes this file as a script, after `cuweld fft`. It lists
# the files of code in a response file for the link, since only that run decides how many there are.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${FOLDER}")
  file(GLOB names RELATIVE "${FOLDER}" "${pattern}/cufft_generated_*")
  string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" quoted "${FOLDER}")
  set(text "")
  foreach(name IN LISTS names)
    string(APPEND text "\"${quoted}/${name}\"\n")
  endforeach()
  file(WRITE "${FOLDER}/code.rsp" "${text}")
  return()
endif()

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

function(cuweld_add_fft_database target csv)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "ARCHITECTURES")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "cuweld_add_fft_database: there is no target named ${target}")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cuweld_add_fft_database: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  _cuweld_unalias(target)
  if(TARGET ${target}_fft_database)
    message(FATAL_ERROR "cuweld_add_fft_database: ${target} has a database already. Two would "
                        "define symbols twice: put all the rows in one file")
  endif()
  get_filename_component(csv "${csv}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_fft")
  _cuweld_fft_options(${target} "${arg_ARCHITECTURES}" options)
  add_custom_command(
    OUTPUT "${folder}/code.rsp" "${folder}/cuweld_fft.cuh" "${folder}/lto_database.hpp.inc"
    COMMAND cuweld::cli fft "${folder}" "${csv}" ${options}
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${csv}" cuweld::cli
    COMMENT "Making the FFT database of ${target}"
    VERBATIM)
  add_custom_target(${target}_fft_database DEPENDS "${folder}/code.rsp")
  add_dependencies(${target} ${target}_fft_database)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  _cuweld_link_file(${target} "@" "${folder}/code.rsp")
  cuweld_add_device_code(${target})
endfunction()

function(cuweld_add_device_code target)
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "cuweld_add_device_code: there is no target named ${target}")
  endif()
  _cuweld_unalias(target)
  _cuweld_compile_to_ltoir(${target})
  foreach(file IN LISTS ARGN)
    get_filename_component(file "${file}" ABSOLUTE)
    # CMake does not compile such a file, but listing it as a source makes any custom command that
    # writes it run first.
    target_sources(${target} PRIVATE "${file}")
    _cuweld_link_file(${target} "" "${file}")
  endforeach()
  get_property(enabled GLOBAL PROPERTY CUWELD_ENABLED)
  if(NOT target IN_LIST enabled)
    cuweld_enable(${target})
  endif()
endfunction()

# Sets `result` to the options of `cuweld fft` for the target's architectures and toolkit.
function(_cuweld_fft_options target arches result)
  if(NOT arches)
    get_property(arches TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  endif()
  list(FILTER arches INCLUDE REGEX "[0-9]")
  set(options)
  if(arches)
    list(JOIN arches "," arches)
    list(APPEND options "--arch=${arches}")
  endif()
  _cuweld_toolkit(toolkit)
  if(toolkit AND NOT DEFINED ENV{CUWELD_CUDA_HOME})
    list(APPEND options "--cuda-home=${toolkit}")
  endif()
  set(${result} ${options} PARENT_SCOPE)
endfunction()

# Has the target's CUDA sources compiled to LTO-IR too. An FFT is inlined only into LTO-IR, and can
# be 8 times slower as a call. This adds a --generate-code for each architecture, since nvcc's -dlto
# cannot be mixed with the architectures that CMake gives it.
function(_cuweld_compile_to_ltoir target)
  get_property(arches TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  if(arches MATCHES "^(native|all|all-major)$")
    string(TOUPPER "${arches}" set)
    string(REPLACE "-" "_" set "${set}")
    set(arches ${CMAKE_CUDA_ARCHITECTURES_${set}})
  endif()
  string(REGEX MATCHALL "[0-9]+[af]?" arches "${arches}")
  foreach(arch IN LISTS arches)
    set(option "--generate-code=arch=compute_${arch},code=lto_${arch}")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${option}>")
  endforeach()
endfunction()

# Adds `file` to the host link of the target or, if the target has no link, to those of its users.
# `mark` stands before the file's name, and is "@" for a response file.
function(_cuweld_link_file target mark file)
  get_property(type TARGET ${target} PROPERTY TYPE)
  set(prefix INTERFACE_)
  if(type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    set(prefix "")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY ${prefix}LINK_OPTIONS
               "$<BUILD_INTERFACE:$<HOST_LINK:${mark}${file}>>")
  set_property(TARGET ${target} APPEND PROPERTY ${prefix}LINK_DEPENDS
               "$<BUILD_INTERFACE:${file}>")
endfunction()

cmake_policy(POP)
