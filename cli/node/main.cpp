// The whole program as a Node addon. netplay runs on its own thread, and hands whole tasks that use the game to Node's
// thread. Each call into JavaScript is then direct, with no switch of threads.

#include <uv.h>

#include <future>
#include <thread>
#include <utility>

#include "cli/node/node_api.h"
#include "cli/program.h"
#include "cli/runtimes/runtimes.h"
#include "netem/os/files.h"

namespace netplay {
namespace {

// The game guard admits one thread at a time, so at most one request is pending: a task to run or a module to open.
uv_sem_t has_request;
std::packaged_task<void()> work_wanted;
std::string module_wanted;
std::promise<const netplay_game*> module_opened;

std::vector<napi_value> arguments_of(napi_env env, napi_callback_info info) {
  std::size_t count = 0;
  napi_get_cb_info(env, info, &count, nullptr, nullptr, nullptr);
  std::vector<napi_value> arguments(count);
  if (count > 0) napi_get_cb_info(env, info, &count, arguments.data(), nullptr, nullptr);
  return arguments;
}

/// The call's arguments as strings, padded to `min_count`. An argument that is not a string becomes "".
std::vector<std::string> texts_of(napi_env env, napi_callback_info info, std::size_t min_count = 0) {
  std::vector<std::string> texts;
  for (napi_value value : arguments_of(env, info)) {
    std::size_t length = 0;
    napi_get_value_string_utf8(env, value, nullptr, 0, &length);
    napi_get_value_string_utf8(env, value, texts.emplace_back(length, '\0').data(), length + 1, &length);
  }
  texts.resize(std::max(texts.size(), min_count));
  return texts;
}

napi_value string_of(napi_env env, std::string_view text) {
  napi_value string = nullptr;
  napi_create_string_utf8(env, text.data(), text.size(), &string);
  return string;
}

napi_value start(napi_env env, napi_callback_info info) {
  std::vector<std::string> words = texts_of(env, info, 1);
  set_program_path(words[0]);
  words.erase(words.begin());
  uv_sem_init(&has_request, 0);
  node_thread.run = [](const std::function<void()>& work) {
    work_wanted = std::packaged_task<void()>(work);
    std::future<void> done = work_wanted.get_future();
    uv_sem_post(&has_request);
    done.get();
  };
  node_thread.open_module = [](const std::string& path) -> const netplay_game& {
    module_wanted = path;
    std::future<const netplay_game*> table = (module_opened = {}).get_future();
    uv_sem_post(&has_request);
    return *table.get();
  };
  std::thread([words] {
    // The inner thread ends first, so its thread-local data is freed. Node's thread stays blocked until the exit.
    const int code = std::async(std::launch::async, run_process, words).get();
    static_cast<void>(std::fflush(nullptr));
    std::_Exit(code);
  }).detach();
  return nullptr;
}

napi_value serve(napi_env env, napi_callback_info /*info*/) {
  for (uv_sem_wait(&has_request); work_wanted.valid(); uv_sem_wait(&has_request)) std::exchange(work_wanted, {})();
  return string_of(env, module_wanted);
}

napi_value ask(napi_env env, napi_callback_info info) {
  const std::vector<std::string> texts = texts_of(env, info);
  const char* answer = Bridge::ask(texts.empty() ? "" : texts[0].c_str(), texts.size() < 2 ? "" : texts[1].c_str());
  return answer == nullptr ? nullptr : string_of(env, answer);
}

void call_javascript(napi_env env, napi_ref reference) {
  napi_handle_scope scope = nullptr;
  napi_value function = nullptr;
  napi_open_handle_scope(env, &scope);
  napi_get_reference_value(env, reference, &function);
  const bool failed = napi_call_function(env, function, function, 0, nullptr, nullptr) != 0;
  if (failed) napi_get_and_clear_last_exception(env, &function);
  napi_close_handle_scope(env, scope);
  if (failed) throw ForeignException("one that its SDK could not describe", "");
}

napi_value opened(napi_env env, napi_callback_info info) {
  const std::vector<napi_value> arguments = arguments_of(env, info);
  void* shared = nullptr;
  std::size_t count = 0;
  napi_get_typedarray_info(env, arguments.at(0), nullptr, &count, &shared, nullptr, nullptr);
  napi_ref array = nullptr;
  napi_ref call = nullptr;
  napi_create_reference(env, arguments.at(0), 1, &array);
  napi_create_reference(env, arguments.at(1), 1, &call);
  try {
    const auto* bridge = new Bridge({static_cast<double*>(shared), count}, [=] { call_javascript(env, call); });
    module_opened.set_value(&bridge->table());
  } catch (const InputError&) {
    module_opened.set_exception(std::current_exception());
  }
  return nullptr;
}

napi_value refused(napi_env env, napi_callback_info info) {
  module_opened.set_exception(std::make_exception_ptr(InputError(texts_of(env, info, 1)[0])));
  return nullptr;
}

napi_value threw(napi_env env, napi_callback_info info) {
  const std::vector<std::string> texts = texts_of(env, info, 2);
  module_opened.set_exception(std::make_exception_ptr(ForeignException(texts[0], texts[1])));
  return nullptr;
}

}  // namespace
}  // namespace netplay

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  using namespace netplay;
  const std::initializer_list<std::pair<std::string_view, napi_callback>> functions{
      {"start", start}, {"serve", serve}, {"ask", ask}, {"opened", opened}, {"refused", refused}, {"threw", threw}};
  for (const auto& [name, callback] : functions) {
    napi_value function = nullptr;
    napi_create_function(env, name.data(), name.size(), callback, nullptr, &function);
    napi_set_named_property(env, exports, std::string(name).c_str(), function);
  }
  return exports;
}
