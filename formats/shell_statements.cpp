#include "formats/shell_statements.hpp"

#include <utility>
#include "base/encoding.hpp"

namespace gpuready {
namespace {

// Follows only what decides where a command ends: quotes, blocks, here-documents and operators at a line's end.
class ShellReader {
 public:
  explicit ShellReader(std::string_view script) : script_(script) {}

  std::vector<Statement> read() {
    std::vector<Statement> found;
    while (at_ < script_.size()) {
      const size_t start = at_;
      const bool starts_free = closers_.empty() && !awaits_command_;
      const bool has_command = read_line();
      const std::string text = trim(script_.substr(start, at_ - start));
      const bool ends_free = closers_.empty() && !awaits_command_ && documents_.empty();
      skip_documents();
      if (has_command) found.push_back({line_, text, text, starts_free && ends_free && !contains(text, "\n")});
      line_ += static_cast<int>(std::ranges::count(script_.substr(start, at_ - start), '\n'));
    }
    for (Statement& statement : found) statement.standalone &= understood_ && closers_.empty();
    return found;
  }

 private:
  bool take(std::string_view start) {
    const bool is_next = script_.substr(at_).starts_with(start);
    if (is_next) at_ += start.size();
    return is_next;
  }

  void skip_blanks() { at_ = std::min(script_.find_first_not_of(" \t\r", at_), script_.size()); }
  void skip_to_line_end() { at_ = std::min(script_.find('\n', at_), script_.size()); }

  bool read_line() {
    bool has_command = false;
    starts_command_ = true;
    for (skip_blanks(); at_ < script_.size() && !take("\n"); skip_blanks()) {
      if (take("#")) {
        skip_to_line_end();
        continue;
      }
      has_command = true;
      awaits_command_ = false;
      if (!read_operator()) follow_word(read_word());
    }
    return has_command;
  }

  bool read_operator() {
    if (take("<<<")) return true;
    if (take("<<")) {
      const bool indented = take("-");
      skip_blanks();
      std::string end(read_word());
      std::erase_if(end, [](char letter) { return has(std::string_view("\"'\\"), letter); });
      documents_.emplace_back(end, indented);
      return true;
    }
    if (take("<") || take(">")) return true;
    if (take("&&") || take("|&") || take("|")) {
      awaits_command_ = true;
    } else if (take("(")) {
      closers_.emplace_back(")");
    } else if (take(")")) {
      if (closers_.empty() || closers_.back() != "esac") close(")");  // A pattern of `case` has only this half.
    } else if (!take(";") && !take("&")) {
      return false;
    }
    starts_command_ = true;
    return true;
  }

  std::string_view read_word() {
    const size_t start = at_;
    while (at_ < script_.size() && !has(std::string_view(" \t\r\n;&|()<>"), script_[at_])) {
      if (take("$'")) {
        skip_quoted('\'', true);
      } else if (const char letter = script_[at_++]; letter == '\\') {
        at_ = std::min(at_ + 1, script_.size());
      } else if (has(std::string_view("'\"`"), letter)) {
        skip_quoted(letter, letter != '\'');
      }
    }
    return script_.substr(start, at_ - start);
  }

  void skip_quoted(char quote, bool has_escapes) {
    while (at_ < script_.size() && script_[at_] != quote) at_ += has_escapes && script_[at_] == '\\' ? 2 : 1;
    understood_ = understood_ && at_ < script_.size();
    at_ = std::min(at_ + 1, script_.size());
  }

  void follow_word(std::string_view word) {
    static const StringMap kCloserOf = {{"if", "fi"}, {"case", "esac"}, {"do", "done"}, {"{", "}"}};
    static const Strings kBeforeACommand = words("if then else elif while until do { } fi done esac ! time");
    if (word == "\\\n") return;
    if (starts_command_ || word == "{") {
      if (const std::string closer = lookup(kCloserOf, std::string(word)); !closer.empty()) closers_.push_back(closer);
      if (word == "fi" || word == "esac" || word == "done" || word == "}") close(word);
      // The condition of a loop may take lines of its own, before its `do`.
      if (word == "while" || word == "until") closers_.emplace_back("do");
      if (word == "do" && closers_.size() > 1 && closers_[closers_.size() - 2] == "do")
        closers_.erase(closers_.end() - 2);
    }
    starts_command_ = word == "{" || (starts_command_ && has(kBeforeACommand, word));
  }

  void close(std::string_view closer) {
    understood_ = understood_ && !closers_.empty() && closers_.back() == closer;
    if (!closers_.empty()) closers_.pop_back();
  }

  void skip_documents() {
    for (const auto& [end, indented] : std::exchange(documents_, {})) {
      bool ended = false;
      while (!ended && at_ < script_.size()) {
        while (indented && take("\t")) continue;
        const size_t start = at_;
        skip_to_line_end();
        ended = script_.substr(start, at_ - start) == end;
        take("\n");
      }
      understood_ = understood_ && ended;
    }
  }

  std::string_view script_;
  size_t at_ = 0;
  int line_ = 1;
  Strings closers_;  // What ends each open block.
  std::vector<std::pair<std::string, bool>>
      documents_;  // Here-documents: the closing word, and whether tabs may indent it.
  bool starts_command_ = true;
  bool awaits_command_ = false;
  bool understood_ = true;
};

}  // namespace

std::vector<Statement> shell_statements(std::string_view script) {
  script = without_byte_order_mark(script);
  return ShellReader(script).read();
}

}  // namespace gpuready
