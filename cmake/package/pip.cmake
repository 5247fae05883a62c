# A toolchain file for the CUDA toolkit of NVIDIA's pip packages. CMake looks for a toolkit's
# libraries in lib64 and under names with no version, and these packages have neither. With any
# other toolkit this file does nothing.
function(cuweld_adopt_pip_toolkit)
  set(prefix "${CMAKE_CURRENT_LIST_DIR}/../../..")
  file(GLOB beside "${prefix}/lib*/python3*/*-packages/nvidia/cu1?/bin" "${prefix}/nvidia/cu1?/bin")
  if(CMAKE_CUDA_COMPILER)
    set(nvcc "${CMAKE_CUDA_COMPILER}")
  elseif(DEFINED ENV{CUDACXX})
    set(nvcc "$ENV{CUDACXX}")
  else()
    find_program(CUWELD_PIP_NVCC nvcc PATHS ENV PATH ${beside} NO_DEFAULT_PATH)
    set(nvcc "${CUWELD_PIP_NVCC}")
  endif()
  if(NOT nvcc MATCHES "^(.*/nvidia/cu1[0-9])/bin/nvcc$")
    return()
  endif()
  set(folder "${CMAKE_MATCH_1}/lib")
  set(CMAKE_CUDA_COMPILER "${nvcc}" CACHE FILEPATH "CUDA compiler")
  # nvcc adds this variable to its own library folders, and CMake learns those from nvcc.
  set(ENV{LIBRARIES} "\"-L${folder}\"")

  # CMake takes that folder for one of the system's, and so gives it no run path. The run path is
  # added here, but only once CUDA is enabled, so that a project without CUDA gets none. The second
  # branch has CMake read this file again at that time.
  if(CMAKE_CUDA_COMPILER_ID)
    set(CMAKE_BUILD_RPATH ${CMAKE_BUILD_RPATH} "${folder}" PARENT_SCOPE)
  elseif(NOT CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA)
    set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_CURRENT_LIST_FILE}" PARENT_SCOPE)
  endif()

  # Presets the variables in which FindCUDAToolkit keeps the libraries that it has found.
  file(GLOB libraries "${folder}/lib*.so.*" "${folder}/lib*.a")
  foreach(library ${libraries})
    if(library MATCHES "/lib([^/]+)\\.(a|so\\.[0-9]+)$")
      set(CUDA_${CMAKE_MATCH_1}_LIBRARY "${library}" CACHE FILEPATH "A library of the CUDA toolkit")
    endif()
  endforeach()
  set(CUDA_CUDART "${CUDA_cudart_LIBRARY}" CACHE FILEPATH "The CUDA runtime")
endfunction()

cuweld_adopt_pip_toolkit()
