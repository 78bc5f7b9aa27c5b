#pragma once

// The part of Node-API that netplay uses. This stable C interface is declared here so that netplay builds without Node.

#include <cstddef>
#include <cstdint>

#include "netem/os/system.h"
#include "netplay/game.h"

// NOLINTBEGIN(readability-identifier-naming): these names are Node's.
extern "C" {

using napi_env = struct opaque_env*;      ///< The Node instance that a call belongs to.
using napi_value = struct opaque_value*;  ///< A JavaScript value, valid until its handle scope closes.
using napi_ref = struct opaque_ref*;      ///< A reference to a value, which outlives handle scopes.
using napi_handle_scope = struct opaque_handle_scope*;
using napi_callback_info = struct opaque_callback_info*;
using napi_callback = napi_value (*)(napi_env, napi_callback_info);

NETPLAY_EXPORT napi_value napi_register_module_v1(napi_env env, napi_value exports);  ///< The addon's entry point.
}

// These pointers are in a namespace because global ones would clash with Node's functions of the same names.
namespace netplay {

// Each function returns 0 on success. They are looked up at run time, so the addon need not link against Node.
#define NETPLAY_FROM_NODE(name, ...) \
  inline const auto name = reinterpret_cast<int (*)(napi_env, __VA_ARGS__)>(function_of_host(#name))
NETPLAY_FROM_NODE(napi_create_function, const char* name, std::size_t length, napi_callback, void* data,
                  napi_value* result);
NETPLAY_FROM_NODE(napi_set_named_property, napi_value object, const char* name, napi_value);
NETPLAY_FROM_NODE(napi_get_cb_info, napi_callback_info, std::size_t* count, napi_value* arguments, napi_value* self,
                  void** data);
NETPLAY_FROM_NODE(napi_get_value_string_utf8, napi_value, char* buffer, std::size_t size, std::size_t* length);
NETPLAY_FROM_NODE(napi_create_string_utf8, const char* text, std::size_t length, napi_value* result);
NETPLAY_FROM_NODE(napi_get_typedarray_info, napi_value, int* type, std::size_t* length, void** data, napi_value* buffer,
                  std::size_t* offset);
NETPLAY_FROM_NODE(napi_create_reference, napi_value, std::uint32_t count, napi_ref* result);
NETPLAY_FROM_NODE(napi_get_reference_value, napi_ref, napi_value* result);
NETPLAY_FROM_NODE(napi_open_handle_scope, napi_handle_scope* result);
NETPLAY_FROM_NODE(napi_close_handle_scope, napi_handle_scope);
NETPLAY_FROM_NODE(napi_call_function, napi_value self, napi_value function, std::size_t count,
                  const napi_value* arguments, napi_value* result);
NETPLAY_FROM_NODE(napi_get_and_clear_last_exception, napi_value* result);

}  // namespace netplay
// NOLINTEND(readability-identifier-naming)
