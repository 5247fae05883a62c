// What a device link is given.
#pragma once
#include "device/backend.h"
#include "plan/members.h"
#include "plan/reach.h"
#include "plan/undefined.h"

// Whoever holds the archives. Taking a member can bring in others, which its host code needs.
typedef struct Supplier {
  void *data;
  // The modules that are not in the link yet: the device runtime, or else all the others.
  bool (*offer)(void *data, bool runtime, Spares *spares);
  // Takes these, and brings the `modules` and `host_undefined` of `now` up to date.
  bool (*take)(void *data, const Spares *chosen, PlanRequest *now);
  // Adds the host symbols that resemble these undefined ones. False after reporting a likelier
  // cause. It may be NULL.
  bool (*look_around)(void *data, const Strings *names, NearMisses *misses);
} Supplier;

typedef struct DeviceRequest {
  PlanRequest start;
  bool replaces_nvcc;     // The build has a device link of its own, which must not fare worse
  bool may_be_incomplete; // Undefined symbols can be left to a later link
  HostReach reach;
  Supplier supplier;
  Backend *backend;
} DeviceRequest;
