#pragma once

#include <string>
#include <vector>

#include "files/spelling.hpp"

namespace verbcheck::files {

bool exists(const std::string& path);
bool is_folder(const std::string& path);

// "b" for "a/b.yaml".
std::string stem_of(const std::string& path);

// "a" for "a/b.yaml", and "" for "b.yaml".
std::string folder_of(const std::string& path);

// The absolute path without symbolic links, whether or not the file exists.
std::string real_path(const std::string& path);

// Creates the folder and its parents. True if the folder exists afterwards.
bool make_folders(const std::string& path);

// Resolves `path` relative to the folder of the file `origin`, and removes "." and "..".
std::string path_beside(const std::string& origin, const std::string& path);

// The files in and below `folder` that have one of the extensions (".yaml"), sorted. Skips hidden ones.
std::vector<std::string> files_under(const std::string& folder, const Names& extensions);

}  // namespace verbcheck::files
