// Every function and variable of one harness, for one processor. A name is looked for only when it
// is first used: in the harness, then in the C library, and then in the tree.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "sources/c/build/clang.h"
#include "sources/c/build/tree.h"
#include "sources/c/code/function.h"

namespace llvm {
class Constant;
class DIFile;
class GlobalValue;
class LLVMContext;
class Module;
}  // namespace llvm

namespace lockcheck::c {

struct Symbol {
  std::string name;
  ObjectId id = 0;
  bool is_function = false;
  llvm::GlobalValue* definition = nullptr;

  // Of a function.
  Symbol* stand_in = nullptr;
  Symbol* around = nullptr;
  std::unique_ptr<Function> code{};

  // Of a variable, once it is loaded. The bytes are padded to whole words.
  bool is_loaded = false;
  bool is_constant = false;
  std::uint32_t size = 0;
  std::vector<std::byte> bytes{};
};

// A name has no definition. The interpreter adds where it was used.
class Undefined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It has no instruction to stand for. what() names the construct.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Its functions have no bodies until they are materialised. Throws InputError.
std::unique_ptr<llvm::Module> read_bitcode(const std::filesystem::path& file,
                                           llvm::LLVMContext& context);

// Each function may throw InputError, if a file does not compile.
class Linker {
 public:
  // `has_marks` asks for code that notes where it has been.
  Linker(const std::filesystem::path& harness, Processor processor, Tree& tree, const Cache& cache,
         bool has_marks);
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;
  ~Linker();

  [[nodiscard]] Processor processor() const { return processor_; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] std::filesystem::path compiled_harness();
  [[nodiscard]] bool has_marks() const { return has_marks_; }
  [[nodiscard]] std::set<std::string> units() const;
  [[nodiscard]] const std::set<std::string>& inputs() const { return clang_.inputs(); }

  Symbol* find(ObjectId id) const { return by_id_.lookup(id); }
  Symbol& named(const std::string& name, bool is_function);
  Symbol& symbol_of(llvm::GlobalValue& value);

  // The harness's own variables whose names begin so, and end in a number, in that number's order.
  std::vector<Symbol*> numbered(const std::string& prefix);

  // The functions that the harness itself, and not a library, has put an LC_AROUND round.
  [[nodiscard]] const std::vector<std::string>& own_arounds() const { return own_arounds_; }

  // These throw Undefined, and the second Unsupported.
  const Function& code_of(Symbol& function);
  const Symbol& loaded(Symbol& variable);

  // A constant of at most 64 bits. Throws Unsupported.
  Value value_of(llvm::Constant& constant);

  // The file's name in traces. It lives as long as this does.
  std::string_view name_of(const llvm::DIFile& file);
  [[nodiscard]] bool is_wrapper(std::string_view file) const;

 private:
  Symbol& add_symbol(const std::string& key, const std::string& name, bool is_function);
  void add_unit(const std::filesystem::path& file);
  llvm::GlobalValue* exported(const std::string& name) const;
  llvm::GlobalValue& definition_of(Symbol& symbol);
  void write(llvm::Constant& constant, std::byte* to);

  Processor processor_;
  Tree& tree_;
  bool has_marks_;
  std::vector<std::pair<std::filesystem::path, std::string>> folders_;  // and their names in traces
  Clang clang_;
  std::vector<std::string> own_arounds_;

  std::unique_ptr<llvm::LLVMContext> context_;
  std::vector<std::unique_ptr<llvm::Module>> units_;
  std::unordered_map<std::string, Symbol> symbols_;
  llvm::DenseMap<ObjectId, Symbol*> by_id_;
  std::map<std::string, std::string> file_names_;  // by path
};

}  // namespace lockcheck::c
