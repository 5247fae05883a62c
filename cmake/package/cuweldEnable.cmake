# cuweld_enable(TARGET [ARCHITECTURES ARCH...] [OPTIMIZE] [SHRINK] [GUARD_FPE] [TUNING FILE])
#
# Puts cuweld in front of the link of TARGET. Device code crosses libraries, so cuweld must see more
# links than that one: those of the targets that use TARGET, and of the shared libraries that any of
# these use. They are known only once the whole project has been read, so the work is put off until
# then, in _cuweld_take_over_links.
#
# Most targets need no device-link step of CMake's, since cuweld's host link does that work. But
# CMake gives some options to that step alone, which this file calls *choices*. Only CMake can
# evaluate them, since they may depend on the configuration or be inherited. So a target that may
# have a choice keeps the step. The step then runs behind the same launcher as the host link, and
# cuweld reads the choices from its nvcc line.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.25)

function(cuweld_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMIZE;SHRINK;GUARD_FPE" "TUNING" "ARCHITECTURES")
  _cuweld_check_call("${target}" "${arg_UNPARSED_ARGUMENTS}")
  _cuweld_unalias(target)

  set(options --relink)
  set(arches ${arg_ARCHITECTURES})
  list(FILTER arches EXCLUDE REGEX "^(native|all|all-major)$")
  if(arches)
    list(JOIN arches "," arches)
    list(APPEND options "--arch=${arches}")
  endif()
  if(arg_OPTIMIZE)
    list(APPEND options -O)
  endif()
  if(arg_SHRINK)
    list(APPEND options --shrink)
  endif()
  if(arg_GUARD_FPE)
    list(APPEND options --guard-fpe)
  endif()
  if(DEFINED arg_TUNING OR "TUNING" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    get_filename_component(tuning "${arg_TUNING}" ABSOLUTE)
    if(NOT EXISTS "${tuning}" OR IS_DIRECTORY "${tuning}")
      message(FATAL_ERROR "cuweld_enable: TUNING needs a file that `cuweld tune` has written, "
                          "and ${tuning} is none")
    endif()
    list(APPEND options "--tuning=${tuning}")
    set_property(TARGET ${target} PROPERTY CUWELD_TUNING "${tuning}")
  endif()
  _cuweld_toolkit(toolkit)
  if(toolkit)
    list(APPEND options "--cuda-home=${toolkit}")
  endif()
  set_property(TARGET ${target} PROPERTY CUWELD_OPTIONS "${options}")
  _cuweld_set_up_compile(${target} "${arg_ARCHITECTURES}")

  get_property(enabled GLOBAL PROPERTY CUWELD_ENABLED)
  if(NOT enabled)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _cuweld_take_over_links)
  endif()
  set_property(GLOBAL APPEND PROPERTY CUWELD_ENABLED ${target})
endfunction()

function(_cuweld_check_call target unknown)
  if(CMAKE_VERSION VERSION_LESS 3.19)
    message(FATAL_ERROR "cuweld_enable needs CMake 3.19 or newer")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "cuweld_enable: there is no target named ${target}")
  elseif(NOT unknown STREQUAL "")
    message(FATAL_ERROR "cuweld_enable: unknown arguments: ${unknown}")
  endif()
endfunction()

# If the variable of this name holds an alias of a target, sets it to the target itself.
function(_cuweld_unalias variable)
  get_property(real TARGET ${${variable}} PROPERTY ALIASED_TARGET)
  if(real)
    set(${variable} ${real} PARENT_SCOPE)
  endif()
endfunction()

# Sets `result` to the root of the CUDA toolkit that the project compiles with, or to "".
function(_cuweld_toolkit result)
  set(root "")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_TOOLKIT_ROOT)
    set(root "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  elseif(CUDAToolkit_BIN_DIR)
    get_filename_component(root "${CUDAToolkit_BIN_DIR}" DIRECTORY)
  endif()
  set(${result} "${root}" PARENT_SCOPE)
endfunction()

# Has the target's CUDA sources compiled with -dc unless the project has decided that itself, and
# for `arches` if any are given.
function(_cuweld_set_up_compile target arches)
  get_property(separable_is_set TARGET ${target} PROPERTY CUDA_SEPARABLE_COMPILATION SET)
  if(NOT separable_is_set)
    set_property(TARGET ${target} PROPERTY CUDA_SEPARABLE_COMPILATION ON)
  endif()
  if(arches)
    string(REGEX REPLACE "sm_|\\." "" arches "${arches}")
    string(REPLACE "," ";" arches "${arches}")
    set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES ${arches})
  endif()
endfunction()

# Sets `result` to the targets that the directory property `property` lists, in `folder` and all the
# folders under it.
function(_cuweld_targets_under folder property result)
  get_property(targets DIRECTORY "${folder}" PROPERTY ${property})
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(each IN LISTS folders)
    _cuweld_targets_under("${each}" ${property} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Sets `result` to the *closure* of `target`: itself and every target that it links, however deeply,
# nearest first. A name inside a generator expression counts too, since one link too many under
# cuweld does no harm. A target that is imported in a folder below the top cannot be seen from here,
# and its name goes into `unseen_result`.
function(_cuweld_closure target result unseen_result)
  get_property(imported GLOBAL PROPERTY CUWELD_IMPORTED)
  set(unseen "")
  set(found ${target})
  set(waiting ${target})
  while(waiting)
    list(POP_FRONT waiting each)
    set(text "")
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_property(value TARGET ${each} PROPERTY ${property})
      string(APPEND text ";${value}")
    endforeach()
    get_property(sources TARGET ${each} PROPERTY SOURCES)
    string(REGEX MATCHALL "TARGET_OBJECTS:[^>]+" objects "${sources}")
    string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" names "${text};${objects}")
    foreach(name IN LISTS names)
      if(TARGET ${name})
        _cuweld_unalias(name)
        if(NOT name IN_LIST found)
          list(APPEND found ${name})
          list(APPEND waiting ${name})
        endif()
      elseif(name MATCHES "::" OR name IN_LIST imported)
        list(APPEND unseen ${name})
      endif()
    endforeach()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
  set(${unseen_result} "${unseen}" PARENT_SCOPE)
endfunction()

# Sets `result` to the launcher that CMake would use without cuweld: the target's own, or else its
# nearest folder's, or else the global one.
function(_cuweld_old_launcher target property result)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(launcher TARGET ${target} PROPERTY ${property})
  while(folder AND NOT launcher)
    get_property(launcher DIRECTORY "${folder}" PROPERTY ${property})
    get_property(folder DIRECTORY "${folder}" PROPERTY PARENT_DIRECTORY)
  endwhile()
  if(NOT launcher)
    get_property(launcher GLOBAL PROPERTY ${property})
  endif()
  set(${result} "${launcher}" PARENT_SCOPE)
endfunction()

# Puts cuweld, with any further arguments of this function, in front of the target's launcher in
# `property`.
function(_cuweld_add_launcher target property)
  get_property(command GLOBAL PROPERTY CUWELD_COMMAND)
  set(launcher "")
  foreach(word IN LISTS command ARGN)
    string(REGEX REPLACE "([\"\\\\`$])" "\\\\\\1" word "${word}")
    if(CMAKE_GENERATOR MATCHES "Ninja")
      string(REPLACE "$" "$$" word "${word}")
    endif()
    string(APPEND launcher "\"${word}\" ")
  endforeach()
  _cuweld_old_launcher(${target} ${property} old)
  set_property(TARGET ${target} PROPERTY ${property} "${launcher}${old}")
  get_property(built_here TARGET cuweld::cli PROPERTY ALIASED_TARGET)
  if(built_here)
    add_dependencies(${target} ${built_here})
  endif()
endfunction()

# Sets `result` to the value that the variable `name` has at the end of the target's folder.
function(_cuweld_variable_of target name result)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_directory_property(value DIRECTORY "${folder}" DEFINITION ${name})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# Sets `result` to `name` and its forms for each configuration that is built, such as NAME_RELEASE.
function(_cuweld_for_each_configuration target name result)
  _cuweld_variable_of(${target} CMAKE_BUILD_TYPE type)
  set(names ${type} ${CMAKE_CONFIGURATION_TYPES})
  list(TRANSFORM names TOUPPER)
  list(TRANSFORM names PREPEND ${name}_)
  set(${result} ${name} ${names} PARENT_SCOPE)
endfunction()

# Sets `result` to the target's link options, with all that it may inherit from `closure`. Their
# generator expressions are not yet evaluated.
function(_cuweld_link_options target closure result)
  get_property(text TARGET ${target} PROPERTY LINK_OPTIONS)
  list(REMOVE_ITEM closure ${target})
  foreach(each IN LISTS closure)
    get_property(inherited TARGET ${each} PROPERTY INTERFACE_LINK_OPTIONS)
    string(APPEND text ";${inherited}")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Sets `result` to a description of the first of the target's CUDA flags that may bear on a device
# link, or to "" if all are known to be for compiles alone. CMake gives these flags to its
# device-link step too.
function(_cuweld_flag_for_the_link target result)
  set(with_value "-[DUI]|-isystem|-std|--std|-ccbin|-Xcompiler|--compiler-options|-Xcudafe")
  string(APPEND with_value "|--?diag-suppress|-t|--threads")
  set(alone "-[DUI].+|-O[0-3]|-g|-w|-Wall|-Wextra|-Wno-.+|-rdc=.+|-lineinfo|--generate-line-info")
  string(APPEND alone "|--?expt-.+|--?extended-lambda|--?allow-unsupported-compiler")
  _cuweld_for_each_configuration(${target} CMAKE_CUDA_FLAGS variables)
  set(${result} "" PARENT_SCOPE)
  foreach(variable IN LISTS variables)
    _cuweld_variable_of(${target} ${variable} flags)
    separate_arguments(flags UNIX_COMMAND "${flags}")
    while(NOT "${flags}" STREQUAL "")
      list(POP_FRONT flags flag)
      if(flag MATCHES "^(${with_value})$")
        list(POP_FRONT flags)
      elseif(NOT flag MATCHES "^(${alone})$" AND NOT flag MATCHES "^(${with_value})=")
        set(${result} "${flag} in ${variable}" PARENT_SCOPE)
        return()
      endif()
    endwhile()
  endforeach()
endfunction()

# Sets `result` to a description of something that may give the target's device link a choice, or to
# "" if there is nothing. The caller has already looked for a $<DEVICE_LINK:...> in `options`.
function(_cuweld_other_choice target options unseen result)
  _cuweld_flag_for_the_link(${target} choice)
  _cuweld_for_each_configuration(${target} INTERPROCEDURAL_OPTIMIZATION properties)
  foreach(property IN LISTS properties)
    get_property(is_on TARGET ${target} PROPERTY ${property})
    if(is_on)
      set(choice ${property})
    endif()
  endforeach()
  # Neither the toolkit's imported targets nor those of Threads have device-link options.
  list(FILTER unseen EXCLUDE REGEX "^(CUDA|Threads)::")
  if(unseen)
    list(GET unseen 0 name)
    set(choice "the link options of ${name}")
  elseif(options MATCHES "TARGET_PROPERTY:|GENEX_EVAL:")
    set(choice "its link options")
  endif()
  set(${result} "${choice}" PARENT_SCOPE)
endfunction()

# Turns the target's device-link step off, unless it may have a choice. `closure` and `unseen` are
# from _cuweld_closure. Sets `result` to whether the step may still be there.
function(_cuweld_settle_device_link target closure unseen result)
  _cuweld_variable_of(${target} CMAKE_CUDA_COMPILER_ID compiler)
  _cuweld_link_options(${target} "${closure}" options)
  get_property(type TARGET ${target} PROPERTY TYPE)
  set(choice "")
  if(NOT options MATCHES "\\$<DEVICE_LINK:")
    if(compiler STREQUAL "NVIDIA")
      _cuweld_other_choice(${target} "${options}" "${unseen}" choice)
    endif()
  elseif(compiler STREQUAL "NVIDIA")
    set(choice "its DEVICE_LINK options")
    # CMake sees no need for the step in a program whose device code is all prebuilt.
    if(type STREQUAL "EXECUTABLE")
      set_property(TARGET ${target} PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS ON)
    endif()
  else()
    message(WARNING "cuweld_enable: the DEVICE_LINK options of ${target} are not used, since CMake "
                    "evaluates them only for nvcc. Enable the CUDA language, with nvcc as its compiler")
  endif()
  if(choice)
    message(STATUS "cuweld: ${target} keeps CMake's device-link step, under cuweld, for ${choice}")
    set(${result} ON PARENT_SCOPE)
  else()
    set_property(TARGET ${target} PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

# Puts cuweld in front of the link of `target`, with the options that cuweld_enable gave the target
# `source`. This uses RULE_LAUNCH_LINK because <LANG>_LINKER_LAUNCHER knows neither Fortran nor CUDA
# before CMake 4.1. A static library has a link only if it asks for a device-link step of its own.
function(_cuweld_launch target source)
  get_property(done TARGET ${target} PROPERTY CUWELD_LAUNCHED)
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(imported TARGET ${target} PROPERTY IMPORTED)
  get_property(resolves TARGET ${target} PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS)
  string(REGEX MATCH "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$" is_linked "${type}")
  if(done OR imported OR NOT (is_linked OR (resolves AND target STREQUAL source)))
    return()
  endif()
  set_property(TARGET ${target} PROPERTY CUWELD_LAUNCHED ON)
  _cuweld_closure(${target} closure unseen)
  _cuweld_settle_device_link(${target} "${closure}" "${unseen}" keeps_step)
  get_property(options TARGET ${source} PROPERTY CUWELD_OPTIONS)
  get_property(tuning TARGET ${source} PROPERTY CUWELD_TUNING)
  if(tuning AND is_linked)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${tuning}")
  endif()
  if(keeps_step)
    # With `env` in between, cuweld treats nvcc as one that a build runs, and not as the user's own
    # command. Its step may then leave a symbol that it lacks to the host link.
    _cuweld_add_launcher(${target} RULE_LAUNCH_LINK ${options} -- env)
  elseif(is_linked)
    _cuweld_add_launcher(${target} RULE_LAUNCH_LINK ${options} --)
  endif()
endfunction()

# Has the compiles of `target` keep their PTX, if cuweld_enable gave the target `source` OPTIMIZE or
# TUNING. This covers every language, since any compiler may run nvcc, as Kokkos's C++ wrapper does.
# With `env` in between, cuweld only watches the compiler and does not read its line.
function(_cuweld_keep_ptx target source)
  get_property(options TARGET ${source} PROPERTY CUWELD_OPTIONS)
  get_property(done TARGET ${target} PROPERTY CUWELD_KEEPS_PTX)
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(imported TARGET ${target} PROPERTY IMPORTED)
  list(FILTER options INCLUDE REGEX "^(-O$|--tuning=)")
  if(NOT options OR done OR imported OR type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
    return()
  endif()
  # Where cuweld is built as a subproject, it cannot be put in front of its own compiles.
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  if(NOT folder STREQUAL "${cuweld_SOURCE_DIR}")
    _cuweld_add_launcher(${target} RULE_LAUNCH_COMPILE ${options} env)
    set_property(TARGET ${target} PROPERTY CUWELD_KEEPS_PTX ON)
  endif()
endfunction()

# Runs once the whole project has been read. Puts cuweld in front of the link of each enabled
# target, and then of every target in any closure that holds an enabled one.
function(_cuweld_take_over_links)
  _cuweld_targets_under("${CMAKE_SOURCE_DIR}" IMPORTED_TARGETS imported)
  set_property(GLOBAL PROPERTY CUWELD_IMPORTED ${imported})
  get_property(enabled GLOBAL PROPERTY CUWELD_ENABLED)
  foreach(target IN LISTS enabled)
    _cuweld_launch(${target} ${target})
  endforeach()
  _cuweld_targets_under("${CMAKE_SOURCE_DIR}" BUILDSYSTEM_TARGETS targets)
  foreach(target IN LISTS targets)
    _cuweld_closure(${target} closure unseen)
    # The closure is in order of distance, so the nearest enabled target gives the options.
    foreach(source IN LISTS closure)
      if(source IN_LIST enabled AND TARGET ${source})
        foreach(each IN LISTS closure)
          _cuweld_launch(${each} ${source})
          _cuweld_keep_ptx(${each} ${source})
        endforeach()
        break()
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
