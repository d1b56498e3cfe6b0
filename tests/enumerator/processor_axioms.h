// Arm and POWER, each as its axioms on the instructions of a whole execution.
#pragma once

#include "enumerator/axioms.h"
#include "enumerator/relation.h"

namespace lockcheck::oracle {

// One operation, with what is needed to choose its instructions.
struct Operation {
  ThreadId thread = 0;
  Op op;
  bool writes = false;
  bool ghost = false;
  std::optional<std::size_t> source{};  // the write that it reads; none for the initial value
  Set data_from = 0;                    // the reads that what it writes is computed from
  Set control_from = 0;                 // and those that a branch before it tests
};

struct ProcessorExecution {
  std::vector<Operation> operations;                // each thread's in program order
  std::vector<std::vector<std::size_t>> coherence;  // by location: its writes, oldest first
};

// Nothing if it has too many instructions.
std::optional<Judgement> judge_on(MemoryModel processor, const ProcessorExecution& execution);

}  // namespace lockcheck::oracle
