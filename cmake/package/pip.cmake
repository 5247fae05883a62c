# A toolchain file for the CUDA toolkit of NVIDIA's pip packages. They have no lib64 and no library
# without a version in its name, which is where CMake looks. With any other toolkit it does nothing.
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
  # nvcc adds this variable to its own folders, which CMake then learns from it.
  set(ENV{LIBRARIES} "\"-L${folder}\"")

  # CMake takes that folder for a system one, which needs no run path. It reads this file again once
  # CUDA is enabled, so a project without CUDA gets none.
  if(CMAKE_CUDA_COMPILER_ID)
    set(CMAKE_BUILD_RPATH ${CMAKE_BUILD_RPATH} "${folder}" PARENT_SCOPE)
  elseif(NOT CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA)
    set(CMAKE_USER_MAKE_RULES_OVERRIDE_CUDA "${CMAKE_CURRENT_LIST_FILE}" PARENT_SCOPE)
  endif()

  # These are the variables in which FindCUDAToolkit keeps what it has found.
  file(GLOB libraries "${folder}/lib*.so.*" "${folder}/lib*.a")
  foreach(library ${libraries})
    if(library MATCHES "/lib([^/]+)\\.(a|so\\.[0-9]+)$")
      set(CUDA_${CMAKE_MATCH_1}_LIBRARY "${library}" CACHE FILEPATH "A library of the CUDA toolkit")
    endif()
  endforeach()
  set(CUDA_CUDART "${CUDA_cudart_LIBRARY}" CACHE FILEPATH "The CUDA runtime")
endfunction()

cuweld_adopt_pip_toolkit()
