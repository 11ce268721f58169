#include "cli/program.hpp"

int main(int argc, char** argv) { return verbcheck::cli::run_program({argv, argv + argc}); }
