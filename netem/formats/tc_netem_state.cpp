// Follows netem_parse_opt in iproute2's q_netem.c, and netem_change in Linux's sch_netem.c.

#include "netem/formats/tc_options.h"

#include <algorithm>

#include "netem/text/quantity.h"
#include "netem/text/text.h"

namespace netplay {
namespace {

std::vector<ShellWords> split_netem_options(const ShellWords& words) {
  std::vector<ShellWords> options;
  for (const std::string& word : words)
    if (options.empty() || (has_item(netem_option_names(), word) && options.back() != ShellWords{"slot"}))
      options.push_back({word});
    else if (word == "%")
      options.back().back() += word;
    else
      options.back().push_back(word);
  return options;
}

std::string option_name(const ShellWords& option) {
  if (option[0] == "latency") return "delay";
  return option[0] == "drop" ? "loss" : option[0];
}

/// The index of the correlation among an option's words, or 0 if the option takes none.
std::size_t correlation_index(const ShellWords& option) {
  const std::string name = option_name(option);
  if (name == "delay") return 3;
  if (is_listed(name, "duplicate reorder corrupt")) return 2;
  if (name != "loss" || option.size() < 2 || option[1] == "gemodel" || option[1] == "state") return 0;
  return option[1] == "random" ? 3 : 2;
}

bool has_correlation(const ShellWords& option) {
  const std::size_t index = correlation_index(option);
  return index > 0 && index < option.size() && split_quantity(option[index]).has_value();
}

bool has_delay_and_jitter(const ShellWords& option) {
  const auto is_positive = [](const std::string& word) {
    return split_quantity(word).value_or(NumberAndUnit{}).number > 0;
  };
  return option_name(option) == "delay" && option.size() > 2 && is_positive(option[1]) && is_positive(option[2]);
}

}  // namespace

// tc sends the correlations of delay, loss and duplicate together, when any option but duplicate has one.
ShellWords NetemState::change(const ShellWords& options, std::vector<std::string>& warnings) {
  std::vector<ShellWords> given = split_netem_options(options);
  if (std::ranges::any_of(given, [](const ShellWords& one) { return one[0] != "duplicate" && has_correlation(one); })) {
    note_correlations(given);
    return with_kept(std::move(given));
  }
  for (ShellWords& option : given) {
    if (!has_correlation(option)) continue;
    option.erase(option.begin() + 2);
    warnings.emplace_back(
        "the correlation on duplicate is ignored, because tc passes it to Linux only when another option has a "
        "correlation too");
  }
  return with_kept(std::move(given));
}

ShellWords NetemState::show(const ShellWords& options) {
  std::erase_if(kept_, [](const auto& entry) { return entry.first != "distribution"; });
  std::vector<ShellWords> shown = split_netem_options(options);
  note_correlations(shown);
  return with_kept(std::move(shown));
}

void NetemState::note_correlations(const std::vector<ShellWords>& options) {
  correlations_.clear();
  for (const ShellWords& option : options) {
    const std::string name = option_name(option);
    if (has_correlation(option) && name != "reorder" && name != "corrupt")
      correlations_[name] = option[correlation_index(option)];
  }
}

// Linux also keeps the reorder probability, but it resets the gap, so the probability has no effect.
ShellWords NetemState::with_kept(std::vector<ShellWords> options) {
  std::map<std::string, ShellWords> left_out = kept_;
  if (std::ranges::none_of(options, has_delay_and_jitter)) left_out.erase("distribution");
  ShellWords all;
  for (ShellWords& option : options) {
    const std::string name = option_name(option);
    if (is_listed(name, "distribution rate corrupt slot")) kept_[name] = option;
    left_out.erase(name);
    if (correlations_.contains(name) && option.size() == correlation_index(option))
      option.push_back(correlations_[name]);
    all.insert(all.end(), option.begin(), option.end());
  }
  for (const auto& [name, option] : left_out) all.insert(all.end(), option.begin(), option.end());
  return all;
}

}  // namespace netplay
