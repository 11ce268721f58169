set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 costs a third more build time and gains nothing measurable.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# Most of a file's build time goes into templates that its neighbours instantiate too. So private names must be
# unique within a folder.
set(CMAKE_UNITY_BUILD ${VERBCHECK_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Designated initializers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC bug 105329: false warnings on string concatenation.
  add_compile_options(-Wno-restrict)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # From version 12 on it joins the loads of small members at -O2. That stalls the CPU where they have just been
  # stored one by one, and costs `run` about 3% (tests/bench/fabric).
  add_compile_options(-fno-tree-vectorize)
  # It takes a source file that a unit includes for a header.
  add_compile_options($<$<AND:$<BOOL:${VERBCHECK_UNITY}>,$<COMPILE_LANGUAGE:CXX>>:-Wno-subobject-linkage>)
endif()
if(VERBCHECK_WERROR)
  add_compile_options(-Werror)
endif()
if(VERBCHECK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
