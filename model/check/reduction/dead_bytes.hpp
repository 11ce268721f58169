#pragma once

#include "model/check/reduction/future_analysis.hpp"

namespace verbcheck::model {

// Finds bytes that a READ or an atomic is sure to overwrite before anything reads them. A thread that polls a
// remote word has its last answer there, and each such answer would otherwise be a state of its own.
class DeadBytes {
 public:
  void forget(Execution& state);

 private:
  bool find_sinks(const Execution& state, const QueuePair& pair, const Request& request);
  bool is_unread_until(const Execution& state, const Event& result, const Request& request);

  std::vector<Extent> sinks_;
  std::vector<PossibleStore> changes_;
  EnabledMoves enabled_;
  Footprint footprint_;
  FutureAnalysis analysis_;
};

}  // namespace verbcheck::model
