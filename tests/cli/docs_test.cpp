// Runs what the manual shows. In a page, a ```yaml block that begins with "# NAME.yaml" is saved under that
// name, a
// ```diff block is applied to the last such file, and a ```console block is run and compared.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"
#include "verbcheck/files/escape.hpp"
#include "verbcheck/files/paths.hpp"

namespace verbcheck::tests {
namespace {

struct Block {
  std::string language;
  std::vector<std::string> lines;
};

std::vector<Block> blocks_of(const std::string& page) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const std::string& line : lines_of(content_of(page))) {
    if (line.starts_with("```")) {
      if (!inside) blocks.push_back({line.substr(3)});
      inside = !inside;
    } else if (inside) {
      blocks.back().lines.push_back(line);
    }
  }
  return blocks;
}

// In what a page shows, "..." stands for any text.
bool fits(std::string_view shown, std::string_view actual) {
  const std::size_t gap = shown.find("...");
  if (gap == std::string_view::npos) return shown == actual;
  if (!actual.starts_with(shown.substr(0, gap))) return false;
  for (std::size_t resume = gap; resume <= actual.size(); ++resume) {
    if (fits(shown.substr(gap + 3), actual.substr(resume))) return true;
  }
  return false;
}

class Reader : public Shell {
 public:
  void follow(const std::string& page) {
    for (const Block& block : blocks_of(page)) {
      if (block.language == "yaml" && block.lines.front().starts_with("# ")) save(block);
      if (block.language == "diff") patch(block);
      if (block.language == "console") type(block);
    }
    BOOST_TEST(commands_ > 0, page << " shows no command");
  }

  // A command that a page shows without its output, as one for a cluster, must at least have such options.
  void check_options(const std::string& page, const std::string& line) {
    const std::size_t start = line.find("verbcheck ");
    if (start == std::string::npos || line.find('#') < start) return;
    std::istringstream words(line.substr(start + 10));
    std::string command;
    words >> command;
    if (!helps_.contains(command))
      helps_[command] = run("verbcheck " + files::shell_word(command) + " --help").out;
    BOOST_TEST(!helps_[command].empty(), page << " shows an unknown command: " << line);
    for (std::string word; words >> word && word.find_first_of("|#&;") != 0 && word != "--";) {
      if (!word.starts_with("--")) continue;
      BOOST_TEST(contains(helps_[command], " " + word.substr(0, word.find('=')) + " "), page << ": " << line);
    }
  }

 private:
  void save(const Block& block) {
    file_ = block.lines.front().substr(2);
    std::string text;
    for (const std::string& line : block.lines) text += line + "\n";
    write(file_, text);
  }

  void patch(const Block& block) {
    std::string before;
    std::string after;
    for (const std::string& line : block.lines) {
      if (line[0] != '+') before += line.substr(1) + "\n";
      if (line[0] != '-') after += line.substr(1) + "\n";
    }
    std::string text = read(file_);
    BOOST_TEST_REQUIRE(contains(text, before), file_ << " lacks\n" << before);
    write(file_, text.replace(text.find(before), before.size(), after));
  }

  void type(const Block& block) {
    for (auto line = block.lines.begin(); line != block.lines.end(); ++commands_) {
      const std::string command = line->substr(2);
      std::string shown;
      for (++line; line != block.lines.end() && !line->starts_with("$ "); ++line) shown += *line + "\n";
      const std::string actual = run("exec 2>&1; " + command).out;
      BOOST_TEST(fits(shown, actual), command << "\nprints\n" << actual << "but the page shows\n" << shown);
    }
  }

  std::string file_;
  std::size_t commands_ = 0;
  std::map<std::string, std::string> helps_;
};

BOOST_FIXTURE_TEST_SUITE(docs, Reader)

BOOST_AUTO_TEST_CASE(the_readme_is_true) { follow("README.md"); }

BOOST_AUTO_TEST_CASE(the_tutorial_is_true) { follow("docs/tutorial.md"); }

BOOST_AUTO_TEST_CASE(the_tour_finds_fixes_and_times) {
  CHECK_CONTAINS(run(0, files::shell_word(source_path("scripts/tour")) + " verbcheck").out, "message rate");
}

BOOST_AUTO_TEST_CASE(all_pages_show_real_options_and_scenarios) {
  std::vector<std::string> pages = files::files_under("docs", {".md"});
  pages.emplace_back("README.md");
  for (const std::string& page : pages) {
    for (const Block& block : blocks_of(page)) {
      std::string text;
      for (const std::string& line : block.lines) {
        if (block.language == "sh" || line.starts_with("$ ")) check_options(page, line);
        text += line + "\n";
      }
      if (block.language != "yaml" || !text.starts_with("version: 1") || !contains(text, "\nthreads:"))
        continue;
      write("shown.yaml", text);
      BOOST_TEST_CONTEXT(page) { run(0, "verbcheck test shown.yaml"); }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_reference_names_every_option) {
  std::string manual;
  for (const std::string& page : files::files_under("docs", {".md"})) manual += content_of(page);
  const std::string options = run(0, "verbcheck completion | grep -oE -- ' --[a-z-]+' | sort -u").out;
  for (const std::string& option : lines_of(options)) {
    BOOST_TEST(contains(manual, option.substr(1)), "no page tells of" << option);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
