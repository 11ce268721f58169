// Runs what the manual shows. In a page that is followed:
// - A yaml or bash block that begins with "# NAME" is saved under that name.
// - A diff block is applied to the file that its line "--- NAME" gives, or else to the file that was saved
// last.
// - A console block is run, and its output is compared.
// - In the README and the guides, each line of an sh block is run too, and must succeed.
#include <boost/test/unit_test.hpp>

#include <algorithm>
#include <iterator>

#include "files/escape.hpp"
#include "files/paths.hpp"
#include "shell.hpp"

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

std::vector<std::string> all_pages() {
  std::vector<std::string> pages{"README.md"};
  for (const char* folder : {"docs", "scenarios"}) {
    for (const std::string& page : files::files_under(folder, {".md"})) pages.push_back(page);
  }
  return pages;
}

// Each piece of the text between an `open` and the next `close`.
std::vector<std::string> enclosed(const std::string& text, const std::string& open, char close) {
  std::vector<std::string> pieces;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + 1)) {
    const std::size_t start = at + open.size();
    at = std::min(text.find(close, start), text.size());
    pieces.push_back(text.substr(start, at - start));
  }
  return pieces;
}

bool has_anchor(const std::string& page, const std::string& anchor) {
  return std::ranges::any_of(lines_of(content_of(page)), [&](const std::string& line) {
    if (!line.starts_with('#')) return false;
    std::string made;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(c) != 0 || c == '_') made += static_cast<char>(std::tolower(c));
      if (c == ' ' || c == '-') made += '-';
    }
    return made == anchor;
  });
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
  enum class Scripts { skip, run };

  void follow(const std::string& page, Scripts scripts = Scripts::skip) {
    for (const Block& block : blocks_of(page)) {
      const bool is_file = block.language == "yaml" || block.language == "bash";
      if (is_file && block.lines.front().starts_with("# ")) save(block);
      if (block.language == "sh" && scripts == Scripts::run) run_lines(block);
      if (block.language == "diff") patch(block);
      if (block.language == "console") type(block);
    }
    BOOST_TEST(commands_ > 0, page << " shows no command");
  }

  // A guide must be complete with the README, and short.
  void follow_guide(const std::string& page) {
    std::filesystem::create_directory_symlink(source_path("docs"), path("docs"));
    follow(page, Scripts::run);
    std::istringstream text(content_of("README.md") + content_of(page));
    BOOST_TEST(std::distance(std::istream_iterator<std::string>(text), {}) < 3000);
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
      const std::string option = word.substr(0, word.find('=')) + " ";
      BOOST_TEST((contains(helps_[command], " " + option) || contains(helps_[command], "," + option)),
                 page << ": " << line);
    }
  }

 private:
  void save(const Block& block) {
    file_ = block.lines.front().substr(2);
    std::string text;
    for (const std::string& line : block.lines) text += line + "\n";
    write(file_, text);
  }

  void run_lines(const Block& block) {
    // Simulated NICs stand in for the nodes of a cluster, and benchmarks are shortened.
    const std::string srun = R"(srun() {
      [[ $* != *scenarios/benchmarks/* ]] || set -- "$@" --set iterations=40
      [[ $2 == 1 ]] || set -- "$@" --device verbcheck0,verbcheck1
      verbcheck exec --friendly --nics "$2" -- "${@:3}"
    }; )";
    for (const std::string& line : block.lines) {
      if (line.starts_with("scripts/")) {
        // These build the program, so CI runs them itself.
        CHECK_CONTAINS(content_of(".ci/run"), line.substr(0, line.find(' ')));
      } else {
        run(0, srun + line);
      }
    }
  }

  void patch(const Block& block) {
    std::string before;
    std::string after;
    for (const std::string& line : block.lines) {
      if (line.starts_with("--- ")) {
        file_ = line.substr(4);
        continue;
      }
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

BOOST_AUTO_TEST_CASE(the_readme_is_true) { follow_guide("README.md"); }

BOOST_AUTO_TEST_CASE(the_tutorial_is_true) { follow_guide("docs/tutorial.md"); }

BOOST_AUTO_TEST_CASE(the_guide_to_testing_is_true) { follow_guide("docs/test-my-program.md"); }

BOOST_AUTO_TEST_CASE(the_guide_to_predicting_is_true) { follow_guide("docs/predict-my-cluster.md"); }

BOOST_AUTO_TEST_CASE(the_page_on_timing_is_true) { follow("docs/timing.md"); }

BOOST_AUTO_TEST_CASE(the_page_of_bugs_is_true) { follow("docs/bugs.md"); }

BOOST_AUTO_TEST_CASE(the_page_of_profiles_is_true) { follow("docs/profiles.md"); }

BOOST_AUTO_TEST_CASE(the_tour_finds_fixes_and_times) {
  CHECK_CONTAINS(run(0, files::shell_word(source_path("scripts/tour")) + " verbcheck").out, "message rate");
}

BOOST_AUTO_TEST_CASE(all_pages_show_real_options_scenarios_and_tables) {
  for (const std::string& page : all_pages()) {
    for (const Block& block : blocks_of(page)) {
      std::string text;
      for (const std::string& line : block.lines) {
        if (block.language == "sh" || line.starts_with("$ ") || line.starts_with("verbcheck "))
          check_options(page, line);
        text += line + "\n";
      }
      const bool is_scenario =
          block.language == "yaml" && text.starts_with("version: 1") && contains(text, "\nthreads:");
      if (!is_scenario && block.language != "csv") continue;
      write("shown", text);
      BOOST_TEST_CONTEXT(page) {
        run(0, is_scenario ? "verbcheck test shown" : "verbcheck compare --profile rc shown");
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(every_link_leads_somewhere_and_the_index_links_every_page) {
  for (const std::string& page : all_pages()) {
    for (const std::string& link : enclosed(content_of(page), "](", ')')) {
      if (contains(link, "://") || contains(link, " ")) continue;  // With a space it is a lambda in C++.
      const std::size_t mark = link.find('#');
      const std::string target = mark == 0 ? page : files::path_beside(page, link.substr(0, mark));
      BOOST_TEST((files::exists(target) && (mark == link.npos || has_anchor(target, link.substr(mark + 1)))),
                 page << " links to " << link);
    }
  }
  for (const std::string& page : files::files_under("docs", {".md"})) {
    const std::string link = "](" + page.substr(page.find('/') + 1) + ")";
    BOOST_TEST((page == "docs/README.md" || contains(content_of("docs/README.md"), link)),
               "docs/README.md does not link " << page);
  }
}

BOOST_AUTO_TEST_CASE(the_architecture_names_real_files) {
  std::size_t paths = 0;
  for (const std::string& code : enclosed(content_of("docs/architecture.md"), "`", '`')) {
    if (!contains(code, "/") || code.find_first_of(" <") != std::string::npos) continue;
    BOOST_TEST(files::exists(code), code << " does not exist");
    ++paths;
  }
  BOOST_TEST(paths > 0U);
}

// The replacement library stands in for the cluster.
BOOST_AUTO_TEST_CASE(the_example_jobs_work) {
  for (const char* job : {"packaging/ci/github-actions.yml", "packaging/ci/gitlab-ci.yml"}) {
    const std::vector<std::string> tests = enclosed(content_of(job), "verbcheck test ", '\n');
    BOOST_TEST_REQUIRE(tests.size() == 1U);
    check_options(job, "verbcheck test " + tests.front());
  }
  const Ran ran = run(0, "srun() { verbcheck exec -- \"$@\"; }; export -f srun; SLURM_JOB_ID=1 bash " +
                             files::shell_word(source_path("packaging/ci/slurm.sbatch")) + " flag.yaml rc");
  CHECK_CONTAINS(ran.out, "Simulated: simulated-1.json. Measured: measured-1.json.");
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
