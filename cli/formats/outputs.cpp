#include "cli/formats/outputs.h"

#include "cli/phrases/verdicts.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

std::string extensions_of(std::span<const Format> formats, std::span<const std::string_view> recordings) {
  std::vector<std::string> extensions = to_strings(formats, &Format::extension);
  extensions.insert(extensions.end(), recordings.begin(), recordings.end());
  return one_of(extensions);
}

Format stdout_format_of(const Arguments& arguments, std::span<const Format> formats) {
  const std::string name = arguments.value("--format").value_or(arguments.has("--json") ? "json" : "text");
  if (arguments.has("--json") && !same_name(name, "json"))
    throw InputError("--json and --format ask for different formats; keep one");
  for (const Format& format : formats)
    if (same_name(format.name, name)) return format;
  throw InputError("--format: {} is not a format of this command; {}", quote(name),
                   suggest(name, to_strings(formats, &Format::name)));
}

Format format_of_file(const std::string& path, std::span<const Format> formats,
                      std::span<const std::string_view> recordings) {
  for (const Format& format : formats)
    if (lower_case(path).ends_with(format.extension)) return format;
  throw InputError("--out: {} has no known file extension; use {}", quote(path), extensions_of(formats, recordings));
}

}  // namespace

Flags output_flags(std::span<const Format> formats, std::span<const std::string_view> recordings) {
  return flag_group(
      "Output",
      {{"--format", "FORMAT", "The format of standard output: " + one_of(to_strings(formats, &Format::name))},
       {"--json", "", "Short for --format json"},
       {"--out", "FILE",
        "Also write a file, whose extension picks the format: " + extensions_of(formats, recordings) + "; may repeat",
        true}});
}

std::vector<std::string> out_files(const Arguments& arguments, std::string_view extension) {
  std::vector<std::string> paths;
  for (const std::string& path : arguments.values("--out"))
    if (lower_case(path).ends_with(extension)) paths.push_back(path);
  return paths;
}

Outputs::Outputs(const Arguments& arguments, std::span<const Format> formats, std::span<const std::string> inputs,
                 std::span<const std::string_view> recordings)
    : stdout_format_(stdout_format_of(arguments, formats)) {
  for (const std::string& path : arguments.values("--out")) {
    const auto refuse = [&](std::string_view reason) { return InputError("--out: {} {}", printable(path), reason); };
    const auto is_this_file = [&](const std::string& input) { return same_file(input, path); };
    if (std::ranges::any_of(inputs, is_this_file) || std::ranges::any_of(arguments.values("--baseline"), is_this_file))
      throw refuse("is an input of this command, and would be lost; choose another name");
    if (is_folder(path)) throw refuse("is a folder; name a file");
    if (!folder_of(path).empty() && !is_folder(folder_of(path)))
      throw refuse("is in a folder that does not exist; make it first");
    const auto has_extension = [&](std::string_view extension) { return lower_case(path).ends_with(extension); };
    if (std::ranges::none_of(recordings, has_extension)) files_.add(path, format_of_file(path, formats, recordings));
  }
}

bool Outputs::writes_format(std::string_view format_name) const {
  return stdout_format_.name == format_name ||
         std::ranges::any_of(files_, [&](const auto& file) { return file.second.name == format_name; });
}

void Outputs::write(const Result& result, const Console& console, RenderOptions options,
                    std::list<AtomicFile> recordings) const {
  // A proxy is normally stopped with Ctrl-C, so an earlier interrupt must not cancel the report.
  const bool interrupted_before = interrupt_requested();
  options.colour = console.colour;
  const std::string shown = stdout_format_.render(result, options);
  std::vector<std::string> failures;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const OutsideError& error) {
      failures.emplace_back(error.what());
    }
  };
  std::list<AtomicFile> finished = std::move(recordings);
  attempt([&] {
    std::list<AtomicFile> drafts;
    for (const auto& [path, format] : files_) {
      drafts.emplace_back(path).write(format.render(result, {.saved = options.saved}));
      drafts.back().finish();
      if (!interrupted_before) stop_if_interrupted();
    }
    finished.splice(finished.end(), drafts);
  });
  for (AtomicFile& file : finished) attempt([&] { file.commit_or_keep_draft(); });
  attempt([&] { console.out(shown); });
  if (!failures.empty()) throw OutsideError(join(failures, "\nnetplay: "));
}

int Outputs::finish(const Result& result, const Console& console, RenderOptions options,
                    std::list<AtomicFile> recordings) const {
  write(result, console, std::move(options), std::move(recordings));
  return report_exit_code(result, console);
}

int report_exit_code(const Result& result, const Console& console) {
  const std::vector<Crash> crashes = crashes_in(result);
  for (const Crash& crash : crashes) console.err(fmt::format("netplay: {}: {}\n", crash.name, crash.reason));
  if (!crashes.empty()) return kExitOutsideFailure;
  const auto has_failed = [](const auto& each) {
    if constexpr (requires { each.passed; }) return !each.passed;
    return false;
  };
  return std::visit(has_failed, result) ? kExitFailed : kExitPassed;
}

}  // namespace netplay
