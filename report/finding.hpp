// What a command has learnt, before it is put into words.
#pragma once

#include "model/check/search.hpp"
#include "model/check/story.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::report {

enum class Verdict : std::uint8_t { pass, violation, incomplete };
Spellings spellings(Verdict);

Verdict verdict_of(const model::SearchResult& result);
Verdict verdict_of(const RunResult& result);
Verdict verdict_of(const model::Story& story);

// Guarantees with which a whole search finds no violation.
struct Remedy {
  Guarantees guarantees;
  std::string holder;  // A shipped profile that has them, if there is one.
};

struct Finding {
  Violation violation;
  model::Story story;  // A real device gives only its details.
  std::vector<Remedy> remedies;
  std::string trace;           // Where the execution was saved, if it was.
  std::string replay_command;  // Empty if the execution was not saved.
};

struct ProfileVerdict {
  std::string profile;
  Guarantees guarantees;
  std::vector<Violation> violations;  // Other than refusals.
  std::vector<Remark> refusals;       // What the device does not take, at the start or at a post.
  bool exhaustive = false;

  // A Verdict, or "unsupported".
  std::string_view verdict() const;
};

struct Portability {
  std::vector<ProfileVerdict> profiles;
  Guarantees assumed;  // Added to every profile.
  Guarantees removed;
  std::vector<Guarantees> smallest_sets;
  bool sets_complete = true;
};

}  // namespace verbcheck::report
