#pragma once

// The part of Node-API that netplay uses. It is a stable C interface, declared here so that netplay builds without
// Node.

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): these names are Node's.
extern "C" {

using napi_env = struct opaque_env*;
using napi_value = struct opaque_value*;
using napi_ref = struct opaque_ref*;
using napi_handle_scope = struct opaque_handle_scope*;
using napi_callback_info = struct opaque_callback_info*;
using napi_callback = napi_value (*)(napi_env, napi_callback_info);

// Each returns 0 if it succeeds.
int napi_create_function(napi_env, const char* name, std::size_t length, napi_callback, void* data, napi_value* result);
int napi_set_named_property(napi_env, napi_value object, const char* name, napi_value);
int napi_get_cb_info(napi_env, napi_callback_info, std::size_t* count, napi_value* arguments, napi_value* self,
                     void** data);
int napi_get_value_string_utf8(napi_env, napi_value, char* buffer, std::size_t size, std::size_t* length);
int napi_create_string_utf8(napi_env, const char* text, std::size_t length, napi_value* result);
int napi_get_typedarray_info(napi_env, napi_value, int* type, std::size_t* length, void** data, napi_value* buffer,
                             std::size_t* offset);
int napi_create_reference(napi_env, napi_value, std::uint32_t count, napi_ref* result);
int napi_get_reference_value(napi_env, napi_ref, napi_value* result);
int napi_open_handle_scope(napi_env, napi_handle_scope* result);
int napi_close_handle_scope(napi_env, napi_handle_scope);
int napi_call_function(napi_env, napi_value self, napi_value function, std::size_t count, const napi_value* arguments,
                       napi_value* result);
int napi_get_and_clear_last_exception(napi_env, napi_value* result);

[[gnu::visibility("default")]] napi_value napi_register_module_v1(napi_env env, napi_value exports);
}
// NOLINTEND(readability-identifier-naming)
