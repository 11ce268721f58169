// The files that this process has read. They are known by device and inode, so that no link or second name
// lets an output replace one.
#pragma once

#include <sys/stat.h>

namespace verbcheck::files {

void remember_input(const struct stat& file);
bool is_input(const struct stat& file);

}  // namespace verbcheck::files
