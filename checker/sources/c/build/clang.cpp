#include "sources/c/build/clang.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <array>
#include <set>

#include "support/files.h"
#include "support/input_error.h"
#include "support/process.h"

namespace lockcheck::c {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestRule = 4 << 20;
constexpr std::array kTriples = {"aarch64-linux-gnu", "x86_64-linux-gnu", "powerpc64le-linux-gnu"};

// Clang makes this a full barrier. GCC, like its manual, makes it only an acquire.
constexpr const char* kTestAndSet =
    "-D__sync_lock_test_and_set(at,value,...)=__atomic_exchange_n(at,value,__ATOMIC_ACQUIRE)";

// The files that a make rule from the compiler depends on.
std::set<std::string> inputs_in(const fs::path& rule) {
  std::string text = read_text_file(rule, kLongestRule);
  for (std::size_t at = 0; (at = text.find("\\\n", at)) != std::string::npos;) text.erase(at, 2);
  for (std::size_t at = 0; (at = text.find("$$", at)) != std::string::npos;) text.erase(at++, 1);
  for (std::size_t at = 0; (at = text.find_first_of("'\"", at)) != std::string::npos; at += 2)
    text.insert(at, "\\");
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin() + 1, words.end()};
}

}  // namespace

Clang::Clang(const Cache& cache, Processor processor, const std::vector<std::string>& flags)
    : cache_(cache) {
  const auto program = find_program("clang-16");
  if (!program) throw InputError("a harness in C needs clang-16, which is not installed");
  const std::string triple = kTriples.at(static_cast<std::size_t>(processor));
  // Debian keeps another processor's C library in /usr/TRIPLE.
  words_ = {*program,
            "--target=" + triple,
            "-isystem",
            "/usr/" + triple + "/include",
            "-Wunused-function",
            "-Werror=macro-redefined",
            kTestAndSet};
  words_.insert(words_.end(), flags.begin(), flags.end());
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) include_path_.push_back(flag.substr(2));
  }
  key_.add(std::to_string(fs::last_write_time(*program).time_since_epoch().count()));
  for (const std::string& word : words_) key_.add(word);
}

// Asking the compiler which files it reads would take as long as all the rest. So the cache has
// that list too, under a key that covers the files of the list before it. Once a key covers every
// file of its own list, it covers all that the compiler would read.
fs::path Clang::compile(const fs::path& file) {
  CacheKey key = key_;
  key.add(file.string());
  std::set<std::string> covered;
  for (;;) {
    const std::set<std::string> inputs =
        inputs_in(cache_.get(key, ".d", [&](const fs::path& draft) {
          run(file, {"-M", "-MT", "rule", "-MF", draft});
        }));
    if (std::ranges::includes(covered, inputs)) break;
    for (const std::string& input : inputs) {
      key.add(hash_of(input)).add(namesakes_of(input, file.parent_path()));
      for (const std::string& folder : include_path_) key.add(namesakes_of(input, folder));
    }
    covered.insert(inputs.begin(), inputs.end());
  }
  return cache_.get(key, ".bc", [&](const fs::path& draft) {
    run(file, {"-g", "-O0", "-Xclang", "-disable-O0-optnone", "-Xclang", "-disable-llvm-passes",
               "-fdebug-compilation-dir=/", "-emit-llvm", "-c", "-o", draft});
    for (const std::string& input : covered) {
      if (CacheKey().add_file(input).name() != hash_of(input))
        throw InputError(input, {}, "it changed while it was being compiled; run it again");
    }
  });
}

void Clang::run(const fs::path& file, const std::vector<std::string>& more) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), more.begin(), more.end());
  words.push_back(file);
  const Finished finished = run_program(words, "/");
  if (!finished.succeeded) throw InputError(file, {}, "does not compile", finished.output);
  if (finished.output.find("unused function 'lc_") != std::string::npos)
    throw InputError(file, {}, "a stand-in or an LC_AROUND may not be static", finished.output);
}

// A file that is added there may be included in place of one that was read before.
const std::string& Clang::namesakes_of(const std::string& input, const std::string& folder) {
  const auto [entry, is_new] = namesakes_.try_emplace({input, folder});
  for (std::size_t at = 0; is_new && (at = input.find('/', at)) != std::string::npos; ++at)
    entry->second += ::access((folder + input.substr(at)).c_str(), F_OK) == 0 ? '1' : '0';
  return entry->second;
}

const std::string& Clang::hash_of(const std::string& file) {
  const auto [entry, is_new] = hashes_.try_emplace(file);
  if (is_new) entry->second = CacheKey().add_file(file).name();
  return entry->second;
}

}  // namespace lockcheck::c
