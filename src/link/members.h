// The host link as the device link's supplier of more modules: those of archive members, and those
// of old links that were to stay.
#pragma once
#include "device/request.h"
#include "link/job.h"
#include "link/taken.h"

// An old link that stays unless new code needs one of its device symbols.
typedef struct Reserve {
  Heritage heritage;
  Modules modules, loose;
  bool is_taken;
} Reserve;

// What a device link has drawn on so far.
typedef struct Supply {
  Link *link;
  const Selection *selection; // With the members that device code has needed
  Map passed;                 // The ids of the modules that an old link covers
  Modules extra;              // Modules that are in no object that the host linker takes
  Strings order; // The ids of the old links' modules, in the order in which those took them
  VEC(Reserve) reserves;
  VEC(TakenObject) offered; // By a spare's handle
} Supply;

// A request for the supply's modules, which may take some of its reserves at once. `libraries` have
// their symbols read.
bool device_request(Supply *supply, const Libraries *libraries, const Heritages *heritages,
                    DeviceRequest *request);
