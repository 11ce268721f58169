// A scenario's files, with everything that they include merged in.
#pragma once

#include <functional>
#include <map>

#include "harness/form.hpp"

namespace verbcheck::harness {

// Reads the file that an `include` names.
using FileReader = std::function<files::TextFile(const std::string& path)>;

class Document {
 public:
  Document(files::TextFile root, FileReader read);

  // The entries of a top-level map, such as `nodes`.
  std::span<const files::YamlEntry> section(std::string_view key) const;
  std::optional<files::YamlNode> find(std::string_view key) const;
  const std::vector<files::YamlNode>& finals() const { return finals_; }
  const std::vector<files::TextFile>& sources() const { return sources_; }
  files::Place start() const { return {sources_.front().name, 1, 1}; }

 private:
  struct Section {
    std::vector<files::YamlEntry> entries;
    std::map<std::string, std::size_t, std::less<>> index;
  };

  void add(files::TextFile file);
  void include(const files::YamlNode& path);
  void merge(const files::YamlNode& root, bool is_included);

  FileReader read_;
  std::vector<files::TextFile> sources_;
  std::vector<std::string> open_files_;
  std::size_t text_size_ = 0;
  std::map<std::string, Section, std::less<>> sections_;
  std::map<std::string, files::YamlNode, std::less<>> values_;
  std::vector<files::YamlNode> finals_;
};

const Form& scenario_form();

}  // namespace verbcheck::harness
