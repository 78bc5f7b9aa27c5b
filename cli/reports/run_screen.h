#pragma once

#include "cli/reports/report.h"

namespace netplay {

/// The figures of a run that fit one terminal screen, where a document has them all.
std::vector<ReportBlock> screen_blocks(const RunResult& run);

/// By group, the links of those that have their own.
std::vector<std::pair<std::size_t, std::string>> own_links(const ResolvedScenario& scenario);

}  // namespace netplay
