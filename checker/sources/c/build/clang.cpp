#include "sources/c/build/clang.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <array>
#include <set>

#include "sources/c/build/tree.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/installation.h"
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

fs::path compiler() {
  const auto program = find_program("clang-16");
  if (!program) throw InputError("a harness in C needs clang-16, which is not installed");
  return *program;
}

}  // namespace

// x86's read and write barriers are no instructions at all, so its code is right only under tso.
Processor processor_for(MemoryModel memory_model) {
  if (memory_model == MemoryModel::power) return Processor::powerpc64le;
  return memory_model == MemoryModel::tso ? Processor::x86_64 : Processor::aarch64;
}

std::string Clang::identity() {
  return std::to_string(fs::last_write_time(compiler()).time_since_epoch().count());
}

Clang::Clang(const Cache& cache, Processor processor, const Tree& tree,
             const std::vector<std::string>& more_flags)
    : cache_(cache), root_(tree.root().empty() ? "/" : tree.root()) {
  std::vector<std::string> flags = tree.flags();
  flags.push_back("-I" + fs::canonical(find_installation().include).string());
  flags.insert(flags.end(), more_flags.begin(), more_flags.end());
  const std::string triple = kTriples.at(static_cast<std::size_t>(processor));
  // Debian keeps another processor's C library in /usr/TRIPLE.
  words_ = {compiler(),
            "--target=" + triple,
            "-isystem",
            "/usr/" + triple + "/include",
            "-Wunused-function",
            "-Wno-ignored-attributes",
            "-Werror=macro-redefined",
            kTestAndSet};
  words_.insert(words_.end(), flags.begin(), flags.end());
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) include_path_.push_back(flag.substr(2));
  }
  key_.add(identity());
  for (const std::string& word : words_) key_.add(word);
}

fs::path Clang::compile(const fs::path& file) {
  return make(file, ".bc",
              {"-g", "-O0", "-Xclang", "-disable-O0-optnone", "-Xclang", "-disable-llvm-passes",
               "-fdebug-compilation-dir=.", "-emit-llvm", "-c"});
}

fs::path Clang::preprocess(const fs::path& file) { return make(file, ".i", {"-E", "-dD"}); }

// Asking the compiler which files it reads would take as long as all the rest. So the cache has
// that list too, under a key that covers the files of the list before it. Once a key covers every
// file of its own list, it covers all that the compiler would read.
fs::path Clang::make(const fs::path& file, std::string_view extension,
                     std::vector<std::string> flags) {
  CacheKey key = key_;
  key.add(file.string());
  std::set<std::string> covered;
  for (;;) {
    std::set<std::string> inputs = inputs_in(cache_.get(key, ".d", [&](const fs::path& draft) {
      run(file, {"-M", "-MT", "rule", "-MF", draft});
    }));
    for (const std::string& input : std::set(inputs)) inputs.merge(headers_tested_in(input));
    if (std::ranges::includes(covered, inputs)) {
      inputs_.insert(inputs.begin(), inputs.end());
      break;
    }
    for (const std::string& input : inputs) {
      key.add(hash_of(input)).add(namesakes_of(input, file.parent_path()));
      for (const std::string& folder : include_path_) key.add(namesakes_of(input, folder));
    }
    covered.insert(inputs.begin(), inputs.end());
  }
  return cache_.get(key, extension, [&](const fs::path& draft) {
    flags.insert(flags.end(), {"-o", draft});
    run(file, flags);
    for (const std::string& input : covered) {
      if (CacheKey().add_file(root_ / input).name() != hash_of(input))
        throw InputError(root_ / input, {}, "it changed while it was being compiled; run it again");
    }
  });
}

void Clang::run(const fs::path& file, const std::vector<std::string>& more) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), more.begin(), more.end());
  words.insert(words.end(), {"--", file});
  const Finished finished = run_program(words, root_);
  if (!finished.succeeded) throw InputError(root_ / file, {}, "does not compile", finished.output);
  if (finished.output.find("unused function 'lc_") != std::string::npos)
    throw InputError(file, {}, "a stand-in or an LC_AROUND may not be static", finished.output);
}

// The compiler lists none that is missing, though to add one would change the code.
std::set<std::string> Clang::headers_tested_in(const std::string& input) {
  const auto [entry, is_new] = tested_.try_emplace(input);
  const std::string text =
      is_new && !input.starts_with("/usr/") ? bytes_of_file(root_ / input) : "";
  for (llvm::StringRef rest = text; !(rest = rest.split("__has_include").second).empty();) {
    rest = rest.drop_until([](char each) { return each == '"' || each == '<' || each == '\n'; });
    if (rest.consume_front("\"") || rest.consume_front("<"))
      entry->second.insert(rest.substr(0, rest.find_first_of("\">\n")).str());
  }
  return entry->second;
}

// A file that is added there may be included in place of one that was read before.
const std::string& Clang::namesakes_of(const std::string& input, const std::string& folder) {
  const auto [entry, is_new] = namesakes_.try_emplace({input, folder});
  if (!is_new) return entry->second;
  const std::string start = root_ / folder;
  const std::string path = "/" + input;
  for (std::size_t at = 0; (at = path.find('/', at)) != std::string::npos; ++at)
    entry->second += ::access((start + path.substr(at)).c_str(), F_OK) == 0 ? '1' : '0';
  return entry->second;
}

const std::string& Clang::hash_of(const std::string& file) {
  const auto [entry, is_new] = hashes_.try_emplace(file);
  if (is_new) entry->second = CacheKey().add_file(root_ / file).name();
  return entry->second;
}

}  // namespace lockcheck::c
