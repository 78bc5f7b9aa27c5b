#include "harness/scenario/setting_values.h"

#include "harness/scenario/normalize.h"

namespace netplay {
namespace {

Json plain_value(const Setting& row, const Json& value) {
  if (row.kind == SettingKind::kFlag) return value.flag() ? 1 : 0;
  if (row.kind == SettingKind::kChoice) return std::ranges::find(row.choices, value.text()) - row.choices.begin();
  if (row.kind != SettingKind::kQuantity) return value;
  if (row.is_time()) return time_of(value);
  return row.dimension == Dimension::kPercent ? fraction_of(value) : amount_of(value, row.dimension);
}

}  // namespace

void for_each_setting(const Setting& group, const Json& values, const SettingVisitor& visit,
                      const std::string& prefix) {
  for (const Setting& row : group.children) {
    const std::string path = prefix + row.name;
    const Json& value = values[row.name];
    if (row.kind == SettingKind::kGroup)
      for_each_setting(row, value, visit, path + ".");
    else if (visit(row, path, value) && row.kind == SettingKind::kList)
      for (std::size_t index = 0; index < value.items().size(); ++index)
        for_each_setting(row, value.items()[index], visit, fmt::format("{}.{}.", path, index));
  }
}

void store_value(const Setting& row, const Json& value, Owners owners) {
  if (row.store && !value.is_null()) row.store(owners, plain_value(row, value));
}

void store_values(const Setting& group, const Json& values, Owners owners) {
  for_each_setting(group, values, [&](const Setting& row, const std::string& /*path*/, const Json& value) {
    store_value(row, value, owners);
    return false;
  });
}

void derive_defaults(const Setting& group, Json& values, const Json& others) {
  for (const Setting& row : group.children) {
    if (row.kind == SettingKind::kGroup) derive_defaults(row, values.slot(row.name), others);
    if (row.derive_default == nullptr || !values[row.name].is_null()) continue;
    if (Json derived = row.derive_default(others); !derived.is_null()) values.set(row.name, std::move(derived));
  }
}

}  // namespace netplay
