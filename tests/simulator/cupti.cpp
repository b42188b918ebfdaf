// CUPTI's callbacks and activity records, for the simulated driver. They are in the one library.
#include "cupti.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace simulator {
namespace {

CUpti_CallbackFunc subscriber = nullptr;
CUpti_BuffersCallbackRequestFunc give_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc take_buffer = nullptr;
auto& records = *new std::vector<CUpti_ActivityKernel9>;
std::atomic<std::uint32_t> calls = 0;
thread_local std::uint32_t this_call = 0;

}  // namespace

CUresult traced(CUpti_CallbackId id, const char* name, void* parameters, const char* symbol,
                const std::function<CUresult()>& work) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{CUPTI_API_ENTER, name, parameters, &result, symbol,
                          nullptr,         0,    nullptr,    ++calls};
  if (subscriber != nullptr) subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  this_call = data.correlationId;
  result = work();
  data.callbackSite = CUPTI_API_EXIT;
  if (subscriber != nullptr) subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}

void announce_module(const char* cubin, std::size_t bytes) {
  CUpti_ModuleResourceData module{1, bytes, cubin};
  const CUpti_ResourceData data{nullptr, {}, &module};
  if (subscriber != nullptr)
    subscriber(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
}

void record_kernel(CUpti_ActivityKernel9 record) {
  record.correlationId = this_call;
  if (give_buffer != nullptr) records.push_back(record);
  if (records.size() == 50) cuptiActivityFlushAll(0);
}

}  // namespace simulator

using namespace simulator;

// NOLINTBEGIN(readability-*): CUPTI's header names these and their parameters.
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  if (std::getenv("SIMULATE_ANOTHER_PROFILER") != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  subscriber = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "CUPTI_ERROR_MAX_LIMIT_REACHED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc give,
                                           CUpti_BuffersCallbackCompleteFunc take) {
  give_buffer = give;
  take_buffer = take;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  if (records.empty()) return CUPTI_SUCCESS;
  uint8_t* buffer = nullptr;
  size_t size = 0;
  size_t most = 0;
  give_buffer(&buffer, &size, &most);
  const size_t used = records.size() * sizeof records[0];
  std::ranges::reverse(records);  // CUPTI promises no order.
  std::memcpy(buffer, records.data(), used);
  records.clear();
  take_buffer(nullptr, 0, buffer, size, used);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + sizeof records[0];
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
// NOLINTEND(readability-*)
