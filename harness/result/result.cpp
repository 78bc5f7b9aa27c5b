#include "harness/result/result.h"

#include "netem/os/files.h"

namespace netplay {
namespace {

template <std::size_t Index = 0>
Result result_of_kind(ResultKind kind, const Json& json) {
  if constexpr (Index == std::variant_size_v<Result>) {
    throw InputError("its kind is never saved");
  } else {
    using Candidate = std::variant_alternative_t<Index, Result>;
    return kind == Candidate::kKind ? Result(from_json<Candidate>(json)) : result_of_kind<Index + 1>(kind, json);
  }
}

}  // namespace

Json result_json(const Result& result) {
  return std::visit([](const auto& each) { return to_json(each); }, result);
}

Result result_from_json(const Json& json) { return result_of_kind(from_json<ResultKind>(json["kind"]), json); }

std::span<const RunResult> runs_in(const Result& result) {
  if (const auto* suite = std::get_if<SuiteResult>(&result)) return suite->results;
  const auto* run = std::get_if<RunResult>(&result);
  return {run, run != nullptr ? 1U : 0U};
}

std::vector<const RunResult*> parts_in(const Result& result) {
  std::vector<const RunResult*> parts;
  for (const RunResult& run : runs_in(result))
    for (const RunResult& part : run.parts()) parts.push_back(&part);
  return parts;
}

const Comparison* comparison_in(const Result& result) {
  return std::visit(
      [&](const auto& each) -> const Comparison* {
        if constexpr (requires { each.comparison; }) return each.comparison ? &*each.comparison : nullptr;
        return std::get_if<Comparison>(&result);
      },
      result);
}

RunResult ProxyResult::as_run() const {
  RunResult run;
  run.version = version;
  static_cast<JudgedFigures&>(run) = *this;
  run.scenario = scenario;
  run.scenario.settings.set("repeat", 1);
  run.live.emplace();
  for (const ProxyClientResult& client : clients) run.clients.push_back({client, client.id});
  return run;
}

Json read_result_file(const std::string& path, const std::function<bool(ResultKind)>& is_wanted, std::string_view use) {
  const auto refuse = [&](std::string_view reason) { return InputError("{}: {}", printable(path), reason); };
  std::string text = read_text_file(path, kMaxDataFileBytes);
  const bool begins_as_result = std::string_view(text).substr(0, 200).find("\"format_version\"") != std::string::npos;
  Json result;
  try {
    result = parse_json(std::move(text), path);
  } catch (const InputError& error) {
    throw InputError(
        "{} ({})", error.what(),
        begins_as_result ? "the result is cut short or damaged" : "it is not a netplay result, or is cut short");
  }
  const Json& version = result["format_version"];
  if (version.is_number() && version.number() > kFormatVersion) {
    throw refuse(fmt::format("has format_version {}, which is newer than the {} that netplay {} reads; upgrade netplay",
                             version.number(), kFormatVersion, netplay_version()));
  }
  if (version != kFormatVersion || !result["kind"].is_text() || !result["netplay"].is_text())
    throw refuse("is not a netplay result; save one with --out FILE.json");
  const std::string& kind = result["kind"].text();
  if (std::ranges::count(names_of(ResultKind()), kind) == 0 || !is_wanted(from_json<ResultKind>(kind)))
    throw refuse(fmt::format("is a result of the kind {}, and {}", quote(kind), use));
  return result;
}

}  // namespace netplay
