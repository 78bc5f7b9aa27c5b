#include "harness/metrics/figures.h"

#include "netem/text/quantity.h"

namespace netplay {

double rounded(double value) { return significant(value, 9); }

Figure Figure::of(const Histogram& samples, std::string_view unit, bool is_integer) {
  Figure figure{.unit = std::string(unit), .count = as_number(samples.count())};
  if (samples.count() == 0) return figure;
  const auto at = [&](double p) { return is_integer ? std::floor(samples.percentile(p)) : samples.percentile(p); };
  const std::array values{samples.min(), samples.mean(), at(0.5), at(0.95), at(0.99), samples.max()};
  for (std::size_t index = 0; index < values.size(); ++index)
    figure[kStatistics[index + 1]] = if_finite(rounded(values[index]));
  return figure;
}

const Number& Figure::operator[](Statistic statistic) const {
  return *std::array{&value, &count, &min, &mean, &p50, &p95, &p99, &max}[static_cast<std::size_t>(statistic)];
}

Json Figure::json() const {
  if (form == Form::kBareNumber) return value;
  Json object = Json::object({{"unit", unit}});
  if (form == Form::kSingle)
    object.append("value", value);
  else
    for (const Statistic statistic : kStatistics) object.append(std::string(name_of(statistic)), (*this)[statistic]);
  if (warmup) object.append("warmup", warmup);
  if (unfinished > 0) object.append("unfinished", unfinished);
  return object;
}

Figure Figure::from(const Json& json) {
  if (!json.is_object()) return bare(json.optional_number());
  Figure figure{json.has("value") ? Form::kSingle : Form::kDistribution, json["unit"].text(),
                json["value"].optional_number()};
  for (const Statistic statistic : kStatistics) figure[statistic] = json[name_of(statistic)].optional_number();
  figure.warmup = json["warmup"].optional_number();
  figure.unfinished = json["unfinished"].optional_number().value_or(0);
  return figure;
}

std::string Measure::name() const {
  const std::string whole =
      (group ? fmt::format("bots.{}.", *group) : "") + (worst_client ? "worst_client." + figure : figure);
  return statistic == Statistic::kValue ? whole : fmt::format("{}.{}", whole, name_of(statistic));
}

bool Measure::is_total() const {
  if (statistic != Statistic::kValue) return statistic == Statistic::kCount;
  return unit == kCountUnit || figure.starts_with("correction_causes.") ||
         (figure.starts_with("messages.") && unit != "%" && unit != "kbit/s");
}

const Figure* Figures::find(std::string_view name) const {
  const std::vector<std::string_view> keys = split(name, '.');
  if (keys.size() == 1) return metrics.find(name);
  if (keys.size() == 2) return (keys[0] == "game" ? game : correction_causes).find(keys[1]);
  const Named<Named<Figure>>& owners = keys[0] == "fields" ? fields : entities;
  const Named<Figure>* owner = (keys[0] == "messages" ? messages : owners).find(keys[1]);
  return owner == nullptr ? nullptr : owner->find(keys[2]);
}

std::optional<std::string> Figures::worst_kind(const Measure& measure) const {
  std::optional<std::string> worst;
  if (!measure.figure.starts_with(kWorstKind)) return worst;
  Number largest;
  for (const auto& [kind, figures] : entities) {
    const Figure* figure = figures.find(measure.figure.substr(kWorstKind.size()));
    if (figure == nullptr || (*figure)[measure.statistic] <= largest) continue;
    largest = (*figure)[measure.statistic];
    worst = kind;
  }
  return worst;
}

const Figure* Figures::find(const Measure& measure) const {
  const std::optional<std::string> kind = worst_kind(measure);
  // If no kind was ever in view, the overall figure answers: 0% of entities were missing.
  if (!kind && measure.figure == "worst_kind.missing") return find("entities_missing");
  return kind ? entities.find(*kind)->find(measure.figure.substr(kWorstKind.size())) : find(measure.figure);
}

Number Figures::value_of(const Measure& measure) const {
  const Figure* figure = find(measure);
  return figure == nullptr ? std::nullopt : (*figure)[measure.statistic];
}

std::string Figures::figures_text() const {
  return write_json_line(
      Json::list({to_json(metrics), to_json(game), to_json(entities), to_json(fields), to_json(messages)}));
}

const Figure& Figures::operator[](Metric metric) const {
  static const Figure absent;
  const Figure* found = metrics.find(metric.info().name);
  return found != nullptr ? *found : absent;
}

Interval Interval::from(const Json& json) {
  if (json.items().size() != 2) throw InputError("an interval is two numbers");
  return {json.items()[0].number(), json.items()[1].number()};
}

}  // namespace netplay
