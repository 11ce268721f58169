# The loader puts it into every process before the C library, so it has none of its own. Its files are small, and
# have to be compiled alike in every build: the compiler may call nothing but the functions of freestanding.cpp.
# It leaves the vector registers alone, since a rewritten rdtsc calls it from the middle of a function.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(verbcheck_runtime MODULE ${sources})
target_compile_options(verbcheck_runtime PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-stack-protector -fno-sanitize=all -fno-builtin -mno-sse -mno-mmx
  -fvisibility=hidden -fasynchronous-unwind-tables -fcf-protection=none -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
target_link_options(verbcheck_runtime PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs,-z,now,-Bsymbolic)
set_target_properties(verbcheck_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/verbcheck)
install(TARGETS verbcheck_runtime LIBRARY DESTINATION lib/verbcheck)
