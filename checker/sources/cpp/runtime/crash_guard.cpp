#include "sources/cpp/cpp.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

#include "sources/cpp/runtime/ambient.h"
#include "sources/cpp/runtime/model_run.h"
#include "support/sanitizers.h"

namespace lockcheck {
namespace {

constexpr std::size_t kSignalStackSize = std::size_t{256} << 10U;
constexpr std::uintptr_t kOverflowReach = std::uintptr_t{1} << 20U;

// The clock is the OS thread's processor time, so that a busy machine raises no alarm.
constexpr int kTickSignal = SIGVTALRM;
constexpr int kTicksASecond = 4;
constexpr int kPatienceSeconds = LOCKCHECK_ASAN || LOCKCHECK_TSAN ? 15 : 2;

struct Fault {
  int signal;
  std::string_view words;
};

constexpr std::array<Fault, 6> kFaults = {{
    {SIGSEGV, "crashed on an invalid address (SIGSEGV)"},
    {SIGBUS, "crashed on an invalid address (SIGBUS)"},
    {SIGFPE, "crashed in arithmetic, such as a division by zero (SIGFPE)"},
    {SIGILL, "crashed on an illegal instruction, such as a missing return (SIGILL)"},
    {SIGTRAP, "crashed on a trap (SIGTRAP)"},
    {SIGABRT, "aborted (SIGABRT)"},
}};

std::atomic<int> exit_code_on_crash = 0;  // 0: there is no guard

// What a signal handler reads. It has no constructor to run.
struct Watched {
  std::atomic<std::uint64_t> entries = 0;
  std::uint64_t entries_at_last_tick = 0;
  long stalled_ticks = 0;
  bool faulted = false;
  const void* stack_end = nullptr;
};
constinit thread_local Watched watched;

// Built without allocating, since the crash may have been inside malloc.
class LastWords {
 public:
  LastWords& operator<<(std::string_view part) {
    for (const char letter : part.substr(0, text_.size() - 1 - size_)) {
      text_[size_++] = static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
    return *this;
  }
  LastWords& operator<<(std::uint32_t number) {
    std::array<char, 10> digits{};
    return *this << std::string_view(digits.data(),
                                     std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  [[noreturn]] void exit() {
    text_[size_++] = '\n';
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text_.data(), size_);
    _exit(exit_code_on_crash);
  }

 private:
  std::array<char, 2048> text_{};
  std::size_t size_ = 0;
};

bool in_model_code() { return ambient().instance != nullptr || ambient().loading != nullptr; }

[[noreturn]] void blame_model(std::string_view deed, std::string_view advice = {}) {
  const Ambient& now = ambient();
  LastWords words;
  words << "lockcheck: the model is broken: ";
  if (now.instance == nullptr) {
    words << now.loading << ": the code that defines its models";
  } else if (now.run != nullptr) {
    words << now.instance->name() << ": " << now.instance->layout().threads[now.run->thread()].name;
  } else if (now.check != nullptr) {
    words << now.instance->name() << ": an idle or end check";
  } else {
    words << now.instance->name() << (now.setting_up ? ": the set-up" : ": a formatter");
  }
  words << " " << deed;
  if (now.run != nullptr) {
    const Position last = now.run->position();
    if (last.line == 0) {
      words << ", before its first operation";
    } else {
      words << ", after " << last.file << ":" << last.line;
    }
  }
  words << advice;
  if (now.instance != nullptr && !now.instance->layout().renumberings.empty()) {
    words << ". If a renumbering that it allows is wrong, it may have been given values that it "
             "never has: try --no-reduction renumbering";
  }
  words.exit();
}

bool overflowed(const void* address) {
  const ModelRun* run = ambient().run;
  const void* other =
      ambient().setting_up ? ambient().instance->setup_stack().data() : watched.stack_end;
  const auto end = reinterpret_cast<std::uintptr_t>(run != nullptr ? run->stack().data() : other);
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  return end > kOverflowReach && at >= end - kOverflowReach && at < end + kOverflowReach;
}

bool in_finished_setup(const void* address) {
  const Ambient& now = ambient();
  if (now.instance == nullptr || now.setting_up) return false;
  const std::span<const std::byte> stack = now.instance->setup_stack();
  return reinterpret_cast<std::uintptr_t>(address) -
             reinterpret_cast<std::uintptr_t>(stack.data()) <
         stack.size();
}

std::array<struct sigaction, kFaults.size()> earlier_handlers;

void on_fault(int signal, siginfo_t* info, void* /*context*/) {
  const auto* fault = std::ranges::find(kFaults, signal, &Fault::signal);
  // A stray write may have ruined the very names that the message needs.
  if (in_model_code() && !std::exchange(watched.faulted, true)) {
    if (signal == SIGSEGV && in_finished_setup(info->si_addr)) blame_model(kUsesWhatIsGone);
    blame_model(signal == SIGSEGV && overflowed(info->si_addr) ? "overflowed its stack"
                                                               : fault->words);
  }
  if (LOCKCHECK_ASAN + LOCKCHECK_TSAN == 0) {
    (LastWords() << "lockcheck itself " << fault->words
                 << ". A model that writes to memory that is not its own can cause this")
        .exit();
  }
  // The fault happens again, and the sanitizer has more to say about it.
  sigaction(signal, &earlier_handlers[static_cast<std::size_t>(fault - kFaults.begin())], nullptr);
}

void on_tick(int /*signal*/) {
  const std::uint64_t entries = watched.entries.load(std::memory_order_relaxed);
  const bool moved_on = std::exchange(watched.entries_at_last_tick, entries) != entries;
  watched.stalled_ticks = moved_on || !in_model_code() ? 0 : watched.stalled_ticks + 1;
  // One step can make a table grow, which takes longer the longer the search has filled it.
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  if (watched.stalled_ticks < (kPatienceSeconds + used.tv_sec / 10) * kTicksASecond) return;
  if (ambient().run == nullptr) blame_model("runs on and on");
  blame_model("runs on and never reaches a shared operation",
              ". A thread can wait only on a shared object, such as an atomic<T>");
}

// An OS thread's stack for signals, without which an overflow could not be reported, and its timer.
class Watch {
 public:
  Watch() {
    note_stack_end();
    // A sanitizer brings its own.
    if (stack_t current{}; sigaltstack(nullptr, &current) == 0 && current.ss_flags == SS_DISABLE) {
      signal_stack_ = mmap(nullptr, kSignalStackSize, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
      const stack_t ours{signal_stack_, 0, kSignalStackSize};
      if (signal_stack_ != MAP_FAILED) sigaltstack(&ours, nullptr);
    }
    start_timer();
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  ~Watch() {
    // exit() comes here first, while the model's names still exist.
    if (in_model_code()) blame_model("called exit()");
    if (timer_) timer_delete(*timer_);
    if (signal_stack_ == MAP_FAILED) return;
    const stack_t none{nullptr, SS_DISABLE, 0};
    if (sigaltstack(&none, nullptr) == 0) munmap(signal_stack_, kSignalStackSize);
  }

 private:
  static void note_stack_end() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    watched.stack_end = lowest;
  }

  void start_timer() {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kTickSignal;
    event._sigev_un._tid = gettid();  // glibc 2.36 has no public name for this field
    timer_t timer{};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
    timer_ = timer;
    const timespec tick{0, 1'000'000'000 / kTicksASecond};
    const itimerspec every{tick, tick};
    timer_settime(timer, 0, &every, nullptr);
  }

  void* signal_stack_ = MAP_FAILED;
  std::optional<timer_t> timer_;
};

}  // namespace

void guard_against_crashes(int exit_code) {
  exit_code_on_crash = exit_code;
  struct sigaction tick {};
  tick.sa_handler = on_tick;
  tick.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(kTickSignal, &tick, nullptr);

  struct sigaction fault {};
  fault.sa_sigaction = on_fault;
  fault.sa_flags = SA_ONSTACK | SA_SIGINFO | SA_NODEFER;
  for (std::size_t each = 0; each < kFaults.size(); ++each) {
    sigaction(kFaults[each].signal, &fault, &earlier_handlers[each]);
  }
}

void entering_model_code() {
  if (exit_code_on_crash.load(std::memory_order_relaxed) == 0) return;
  thread_local const Watch watch;
  // Only this thread writes it, so it needs no locked instruction.
  watched.entries.store(watched.entries.load(std::memory_order_relaxed) + 1,
                        std::memory_order_relaxed);
}

}  // namespace lockcheck
