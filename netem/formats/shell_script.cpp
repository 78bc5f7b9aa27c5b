#include "netem/formats/shell_script.h"

#include <algorithm>
#include <array>

namespace netplay {
namespace {

class ShellSplitter {
 public:
  ShellSplitter(std::string_view text, bool root_prompts) : rest_(text), root_prompts_(root_prompts) {}

  std::vector<ShellWords> split_all() {
    while (!rest_.empty()) step();
    end_command();
    return std::move(commands_);
  }

 private:
  void step() {
    if (take({"\\"})) {
      end_word();
      skip_blanks();
      // A terminal shows a prompt at the start of a continued line.
      if (take({"\r\n", "\n", "\r"})) take({"> "});
    } else if (take({"\n", "\r"})) {
      open_quote_ = 0;
      end_command();
    } else if (take({">&", "&>", ">"})) {
      if (word_ == "1" || word_ == "2") word_.clear();
      end_word();
      is_redirected_ = true;
    } else if (take({";", "&", "|"})) {
      end_command();
    } else if (take({" ", "\t", "\u00a0"})) {
      end_word();
    } else if (rest_[0] == '"' || rest_[0] == '\'') {
      if (open_quote_ == 0 || open_quote_ == rest_[0]) open_quote_ = open_quote_ == 0 ? rest_[0] : '\0';
      rest_.remove_prefix(1);
    } else if (word_.empty() && open_quote_ == 0 && take({"#"})) {
      skip_blanks();
      if (!root_prompts_ || !starts_with_tc()) cut(rest_.find_first_of("\r\n"));
    } else if (rest_.starts_with("$(") || rest_[0] == '`') {
      word_ += cut(std::min(rest_.find(rest_[0] == '`' ? '`' : ')', 1), rest_.size()) + 1);
    } else if (!take({"\u2018", "\u2019", "\u201c", "\u201d"})) {
      word_ += cut(1);
    }
  }

  bool starts_with_tc() const {
    return std::ranges::any_of(std::array{"tc ", "sudo ", "netem ", "/sbin/tc ", "/usr/sbin/tc ", "ip netns "},
                               [&](const char* start) { return rest_.starts_with(start); });
  }

  void end_word() {
    if (word_.empty()) return;
    // A prompt, too, may end in >.
    if (!is_redirected_ || word_ == "tc") words_.push_back(word_);
    is_redirected_ = false;
    word_.clear();
  }

  void end_command() {
    end_word();
    is_redirected_ = false;
    if (!words_.empty()) commands_.push_back(std::move(words_));
    words_.clear();
  }

  void skip_blanks() { cut(rest_.find_first_not_of(" \t")); }
  std::string_view cut(std::size_t size) {
    const std::string_view front = rest_.substr(0, size);
    rest_.remove_prefix(front.size());
    return front;
  }
  bool take(std::initializer_list<std::string_view> marks) {
    return std::ranges::any_of(
        marks, [&](std::string_view mark) { return rest_.starts_with(mark) && !cut(mark.size()).empty(); });
  }

  std::string_view rest_;
  bool root_prompts_;
  char open_quote_ = 0;
  bool is_redirected_ = false;
  std::string word_;
  ShellWords words_;
  std::vector<ShellWords> commands_;
};

}  // namespace

std::vector<ShellWords> shell_commands(std::string_view text, bool root_prompts) {
  return ShellSplitter(text, root_prompts).split_all();
}

}  // namespace netplay
